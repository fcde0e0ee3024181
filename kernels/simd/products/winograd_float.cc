// Winograd's products in float, with filters that are transformed at load.

#include <algorithm>
#include <cmath>

#include "kernels/simd/micro/target.h"
#include "kernels/simd/products/winograd_layer.h"

namespace flatrun::simd {
namespace {

constexpr int kBlockTiles = 24;

// Whether threads may each take some output channels. Narrow vectors do not wait for the weights.
bool SharesChannels() { return CurrentTarget().lanes > 4; }

Panels PanelsFor(const Conv& conv, int rows) {
  const int columns = conv.output_channels, steps = conv.input_channels();
  return Panels({.columns = columns,
                 .steps = steps,
                 .vectors = BestPanelVectors(Arithmetic::kFloat, columns, steps, rows)});
}

class FloatWinogradLayer final : public WinogradLayer {
 public:
  FloatWinogradLayer(const OpContext& op, const Conv& conv, int side, const Epilogue& epilogue,
                     Lowering& lowering)
      : WinogradLayer(conv, side, Arithmetic::kFloat, kBlockTiles, lowering.Read(*conv.input),
                      epilogue),
        panels_(PanelsFor(conv, std::min(TilesOf(conv, side), kBlockTiles))),
        point_bytes_(panels_.bytes()),
        filters_(op, *conv.weights, lowering.subgraph()) {
    weight_bytes = uint64_t{point_bytes_} * points_;
    struct Transformed {
      int side, in_channels, out_channels, panels;
    };
    lowering.Constant(filters_.tensor());
    weights_ = lowering.Packed({filters_.Source(lowering),
                                Transformed{side, in_channels_, out_channels_, panels_.count()}},
                               weight_bytes, [&](std::byte* out) { return Pack(op, out); });
    bias_ = PackBias(lowering, op, *conv.input, *conv.weights, conv.bias, out_channels_);
    cost = (panels_.cost() + 3.0 * (in_channels_ + out_channels_)) * points_ * TilesOf(conv, side);
    // Each part transforms all the inputs, which is little beside reading the weights for few
    // tiles.
    if (SharesChannels() && TilesOf(conv, side) <= MostTiles(kBlockTiles))
      max_parts = panels_.max_parts();
  }

 private:
  void RunBlock(const Job& job, Block block) const override {
    const Panels::Share share = {job.part, job.parts};
    for (int point = 0; point < points_; ++point) {
      AimAt(point, block);
      block.args.next_weights = weights_ + (point + 1 < points_ ? point + 1 : 0) * point_bytes_;
      panels_.Multiply(block.args, weights_ + point * point_bytes_, block.tiles.size(), share);
    }
    const auto write = [&](Range channels) {
      for (int tile = block.tiles.begin; tile < block.tiles.end; ++tile) {
        if (AreFinite(ProductsOf(block, tile, channels.begin))) {
          WriteTile(job, block, tile, channels);
        } else {
          WriteDirectSums(job, tile, channels, reinterpret_cast<float*>(block.inputs));
        }
      }
    };
    if (!SharesChannels() || max_parts == 1) return write({0, out_channels_});
    // Panel by panel, so that AreFinite looks at the same channels on any number of threads.
    const auto [begin, end] = panels_.PanelsOf(share);
    for (int panel = begin; panel < end; ++panel)
      write({panels_.ColumnOf(panel), panels_.ColumnOf(panel + 1)});
  }

  // An input that is not finite reaches every channel of some point.
  bool AreFinite(const std::byte* points) const {
    float sum = 0;
    for (int i = 0; i < points_; ++i)
      sum += *reinterpret_cast<const float*>(points + i * out_stride_);
    return std::isfinite(sum);
  }

  // The transforms would spread a NaN over the whole tile, and turn an infinity into one.
  void WriteDirectSums(const Job& job, int tile, Range channels, float* weights) const {
    const auto [image, top, left] = CornerOf(tile);
    const auto pixels = PixelsRead(job, tile);
    const bool has_slopes = finish_.mode == Finish::kPrelu;
    for (int y = 0; y < std::min(side_, rows_.output - top); ++y) {
      for (int x = 0; x < std::min(side_, columns_.output - left); ++x) {
        const size_t at = PixelOffset({image, top + y, left + x});
        for (int c = channels.begin; c < channels.end; ++c) {
          float sum = has_residual_ ? *job.input<float>(1, (at + c) * sizeof(float)) : 0;
          for (int tap = 0; tap < 9 && !std::isnan(sum); ++tap) {
            filters_.Reals((c * 9 + tap) * in_channels_, 1, std::span(weights, in_channels_));
            const auto* pixel =
                reinterpret_cast<const float*>(pixels[(y + tap / 3) * (side_ + 2) + x + tap % 3]);
            for (int i = 0; i < in_channels_; ++i) sum += pixel[i] * weights[i];
          }
          sum += bias_[c];
          if (has_slopes && sum < 0) sum *= finish_.slopes[c];
          CurrentTarget().Recode(reinterpret_cast<const std::byte*>(&sum), kReal, 1,
                                 has_slopes ? Finish{} : finish_,
                                 job.output((at + c) * finish_.element_size()));
        }
      }
    }
  }

  Status Pack(const OpContext& op, std::byte* out) const {
    const Target& target = CurrentTarget();
    const size_t column_bytes = sizeof(float) * in_channels_;
    const size_t stride = PointStride(column_bytes * target.widest_panel * target.lanes);
    Buffer room;
    FLATRUN_TRY(room.Reserve(op.allocator(), points_ * stride + 9 * column_bytes));
    std::byte* const taps = room.data() + points_ * stride;
    panels_.ForEach([&](int first, int vectors, size_t offset) {
      const int count = std::min(target.lanes * vectors, out_channels_ - first);
      for (int i = 0; i < count; ++i) {
        filters_.Reals((first + i) * 9 * in_channels_, 1,
                       std::span(reinterpret_cast<float*>(taps), 9 * in_channels_));
        kernels_.weights(taps, in_channels_, room.data() + i * column_bytes, stride);
      }
      for (int point = 0; point < points_; ++point) {
        target.PackColumns(room.data() + point * stride, column_bytes, count, in_channels_, vectors,
                           out + point * point_bytes_ + offset);
      }
    });
    return Ok();
  }

  Panels panels_;
  size_t point_bytes_;
  StoredWeights filters_;
  const std::byte* weights_;
};

}  // namespace

int AddFloatWinograd(const OpContext& op, const Conv& conv, int side, const Epilogue& epilogue,
                     Lowering& lowering) {
  return lowering.Add<FloatWinogradLayer>(op, conv, side, epilogue, lowering);
}

}  // namespace flatrun::simd
