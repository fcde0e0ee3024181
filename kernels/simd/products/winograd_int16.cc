// Winograd's products in int16, for machines without a byte dot product. The filters stay as narrow
// as the file has them, and each panel is transformed when it is needed.

#include <algorithm>

#include "kernels/simd/micro/target.h"
#include "kernels/simd/products/winograd_layer.h"

namespace flatrun::simd {
namespace {

// Larger tiles would take more bits than int16 has.
constexpr int kSide = 2;
// Each block transforms all the filters again.
constexpr int kBlockTiles = 48;

class Int16WinogradLayer final : public WinogradLayer {
 public:
  // `input.terms` is kAbsent if the input is quantised in the file.
  Int16WinogradLayer(const OpContext& op, const Conv& conv, QuantizedImages input,
                     const Epilogue& epilogue, Lowering& lowering)
      : WinogradLayer(conv, kSide, Arithmetic::kDotInt16, kBlockTiles, input.elements, epilogue),
        product_(op, MatrixOf(conv), std::min(TilesOf(conv, kSide), kBlockTiles), epilogue,
                 lowering),
        panel_stride_(PointStride(sizeof(int16_t) * in_channels_ * CurrentTarget().widest_panel *
                                  CurrentTarget().lanes)) {
    bias_ = product_.bias();
    if (input.terms != kAbsent) {
      terms_input_ = static_cast<int>(inputs.size());
      inputs.push_back({input.terms});
    }
    scratch_bytes += points_ * panel_stride_ + product_.scratch_bytes(0);
    // A tile's 16 points and its transforms cost about as much as two pixels of nine taps.
    product_.Describe(*this, int64_t{2} * TilesOf(conv, kSide));
  }

 private:
  void RunBlock(const Job& job, Block block) const override {
    RowTerms terms[MostTiles(kBlockTiles)];
    for (int i = 0; i < block.tiles.size(); ++i) {
      const int image = CornerOf(block.tiles.begin + i).image;
      const float scale =
          terms_input_ == kAbsent ? 1 : job.input<RowTerms>(terms_input_)[image].scale;
      terms[i] = {scale / kInt16FilterGain, 0};
    }
    block.args.arithmetic = Arithmetic::kDotInt16;
    block.args.scales = product_.scales();
    block.args.row_terms = reinterpret_cast<const std::byte*>(terms);
    block.args.row_terms_stride = sizeof(RowTerms);

    const Target& target = CurrentTarget();
    const auto multiply = [&](PanelRun panel) {
      // A panel has all of one tap and then all of the next, as a single filter has.
      const int tap_weights = in_channels_ * panel.vectors * target.lanes;
      kernels_.weights(panel.weights, tap_weights, block.spare, panel_stride_);
      for (int point = 0; point < points_; ++point) {
        AimAt(point, block);
        panel.weights = block.spare + point * panel_stride_;
        panel.next = panel.weights + panel_stride_;
        target.MultiplyPanels(block.args, panel, 0, block.tiles.size());
      }
    };
    const Range channels =
        product_.ForEachPanel(job, block.spare + points_ * panel_stride_, multiply);
    for (int tile = block.tiles.begin; tile < block.tiles.end; ++tile)
      WriteTile(job, block, tile, channels);
  }

  Product product_;
  size_t panel_stride_;        // From one point of a transformed panel to the next.
  int terms_input_ = kAbsent;  // Each image's RowTerms, if the input is quantised as it comes.
};

}  // namespace

int AddInt16Winograd(const OpContext& op, const Conv& conv, const Epilogue& epilogue,
                     Lowering& lowering) {
  // A point adds up four pixels, so it needs two more bits, and so do the sums of its products.
  const int most = InputLevels(Arithmetic::kDotInt16, 9 * conv.input_channels()).greatest / 4;
  const QuantizedImages input =
      ReadImages(conv, Arithmetic::kDotInt16, {true, -most, most}, lowering);
  return lowering.Add<Int16WinogradLayer>(op, conv, input, epilogue, lowering);
}

}  // namespace flatrun::simd
