#include "kernels/ops/layers/parameters.h"

#include <algorithm>

#include "kernels/ops/common/lanes.h"
#include "kernels/ops/common/reals.h"

namespace flatrun {

bool HoldsSignedBytes(const Tensor& weights) {
  const Quantization& quantization = weights.quantization();
  return weights.type() == Type::kUInt8 && quantization.scales.size() == 1 &&
         quantization.zero_point() == 0;
}

template <typename T>
void ReadHybridWeights(const OpContext& op, const Tensor& weights, int first, std::span<T> out) {
  if (!HoldsSignedBytes(weights)) return ReadReals(op, weights, first, out);
  const T scale = weights.quantization().scale();
  MapLanes(weights.data<int8_t>() + first, out.data(), out.size(),
           [=](Lanes<int8_t> q) { return ConvertLanes<T>(ConvertLanes<int32_t>(q)) * scale; });
}

bool BiasHasOwnScale(const Tensor& weights, const Tensor& bias) {
  const Quantization& scaling = weights.quantization();
  return scaling.in_tensors() || (scaling.per_channel() && bias.count() == 1);
}

template <typename T>
void ReadBias(const Tensor& input, const Tensor& weights, const Tensor& bias, std::span<T> out) {
  const bool has_own_scale = BiasHasOwnScale(weights, bias);
  const std::span<T> stored = out.first(bias.count());
  has_own_scale ? ReadReals(bias, 0, stored) : ReadElements(bias, 0, stored);
  if (stored.size() == 1) std::ranges::fill(out, T{out[0]});
  if (has_own_scale || kFloatTypes.Has(bias.type())) return;
  const double input_scale = input.quantization().scale();
  for (int unit = 0; unit < std::ssize(out); ++unit) {
    out[unit] = static_cast<T>(out[unit] * (input_scale * weights.quantization().scale(unit)));
  }
}

template void ReadHybridWeights(const OpContext&, const Tensor&, int, std::span<float>);
template void ReadHybridWeights(const OpContext&, const Tensor&, int, std::span<double>);
template void ReadBias(const Tensor&, const Tensor&, const Tensor&, std::span<float>);
template void ReadBias(const Tensor&, const Tensor&, const Tensor&, std::span<double>);

}  // namespace flatrun
