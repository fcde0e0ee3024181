// Which convolutions take Winograd's method, and in which arithmetic.

#include <algorithm>

#include "kernels/simd/products/winograd_layer.h"

namespace flatrun::simd {
namespace {

// Each weight is used once for each tile, and there are up to four times as many: with fewer tiles
// than this, reading them takes longer than the products that they save.
constexpr int kLeastTiles = 12;
// With fewer channels the transforms cost as much as they save.
constexpr int kLeastChannels = 16, kLeastIntegerChannels = 32;
constexpr int kMostWeights = 9 * 512 * 512;
// Transformed to floats, a byte takes sixteen, so larger filters of integers are left narrow.
constexpr int kMostIntegerWeights = 9 * 32 * 32;
// In int16 a point's sum has, for each channel, four steps of up to 255 times nine such weights.
constexpr int kMostInt16Channels = INT32_MAX / (4 * 255 * 9 * 255);

// The side whose tiles take the fewest products, if those are under `share` of the direct ones.
int BestSide(const Conv& conv, int largest, double share) {
  int best = 0;
  // In products for each pair of channels.
  double least = share * 9 * conv.batch * conv.rows.output * conv.columns.output;
  for (int side = 2; side <= largest; side += 2) {
    const double products = 1.0 * TilesOf(conv, side) * (side + 2) * (side + 2);
    if (TilesOf(conv, side) < kLeastTiles || products >= least) continue;
    best = side;
    least = products;
  }
  return best;
}

int FloatSide(const Conv& conv, Arithmetic direct) {
  if (conv.weights->count() > (conv.has_integer_weights ? kMostIntegerWeights : kMostWeights))
    return 0;
  if (direct == Arithmetic::kFloat)
    return conv.input->type() == Type::kFloat32 ? BestSide(conv, 4, 0.8) : 0;
  const bool is_wide =
      std::min(conv.input_channels(), conv.output_channels) >= kLeastIntegerChannels;
  return is_wide && direct == Arithmetic::kDotInt16 ? BestSide(conv, 4, 0.35) : 0;
}

}  // namespace

Winograd ChooseWinograd(const OpContext& op, const Conv& conv) {
  const auto fits = [](const Window& w) { return w.taps == 3 && w.stride == 1 && w.dilation == 1; };
  const int channels = conv.input_channels();
  if (!fits(conv.rows) || !fits(conv.columns) || conv.groups != 1 || conv.has_outputs_last ||
      std::min(channels, conv.output_channels) < kLeastChannels) {
    return {};
  }
  const Arithmetic direct = ChooseArithmetic(op, MatrixOf(conv));
  if (const int side = FloatSide(conv, direct); side > 0) return {side, Arithmetic::kFloat};
  // Each tap has to start on a word of the packed weights.
  const bool suits_int16 = direct == Arithmetic::kDotInt16 && channels % 4 == 0 &&
                           channels >= kLeastIntegerChannels && channels <= kMostInt16Channels;
  return {suits_int16 ? BestSide(conv, 2, 0.7) : 0, direct};
}

int AddWinogradConv(const OpContext& op, const Conv& conv, Winograd method,
                    const Epilogue& epilogue, Lowering& lowering) {
  return method.arithmetic == Arithmetic::kFloat
             ? AddFloatWinograd(op, conv, method.side, epilogue, lowering)
             : AddInt16Winograd(op, conv, epilogue, lowering);
}

}  // namespace flatrun::simd
