#include "tests/kernels/simd/products.h"

#include <cmath>

#include "core/graph/shape.h"

namespace flatrun::test {

Ints WeightsAndBias(Trial& trial, int x, const Ints& dims, int unit_axis, bool is_hybrid) {
  const int units = dims[unit_axis];
  const double bound = 1.5 / std::sqrt(1.0 * Count(dims) / units);
  const Literal input = trial[x];
  Literal like = F32({}), bias = trial.Fill(like, {units}, -1, 1);
  if (input.type == Type::kUInt8) {
    like = trial.Declare(Type::kUInt8, bound);
  } else if (input.type != Type::kFloat32 || is_hybrid) {
    std::vector<float> scales(trial.OneIn(3) ? 1 : units);
    for (float& scale : scales) scale = static_cast<float>(bound / 127 * trial.Real(1, 1.3));
    like = I8({}).PerChannel(scales, unit_axis);
  }
  if (input.type != Type::kFloat32) {
    std::vector<float> scales = like.scales;
    for (float& scale : scales) scale *= input.scales[0];
    Numbers steps = bias.values();
    for (double& value : steps) value = std::round(value / scales[0]);
    bias = Of(input.type == Type::kInt16 ? Type::kInt64 : Type::kInt32, {units}, steps)
               .PerChannel(scales);
  }

  const bool is_half = like.type == Type::kFloat32 && trial.OneIn(3);
  int weights = trial.Constant(trial.Fill(is_half ? F16({}) : like, dims, -bound, bound));
  if (is_half) weights = trial.Compute("DEQUANTIZE", {}, {weights});
  return {weights, trial.OneIn(5) ? -1 : trial.Constant(bias)};
}

int Conv(Trial& trial, int x, const ConvSpec& spec) {
  const Ints dims = spec.is_depthwise ? Ints{1, spec.height, spec.width, spec.outputs}
                                      : Ints{spec.outputs, spec.height, spec.width,
                                             trial.DimsOf(x)[3] / spec.groups};
  const Ints constants = WeightsAndBias(trial, x, dims, spec.is_depthwise ? 3 : 0, spec.is_hybrid);
  return trial.Compute(spec.is_depthwise ? "DEPTHWISE_CONV_2D" : "CONV_2D",
                       {spec.is_depthwise ? "DepthwiseConv2DOptions" : "Conv2DOptions",
                        {{"padding", spec.padding},
                         {"stride_h", spec.stride_h},
                         {"stride_w", spec.stride_w},
                         {"dilation_h_factor", spec.dilation_h},
                         {"dilation_w_factor", spec.dilation_w},
                         {"fused_activation_function", spec.activation}}},
                       {x, constants[0], constants[1]});
}

int FullyConnected(Trial& trial, int x, int outputs, const char* activation, bool is_hybrid) {
  const Ints constants = WeightsAndBias(trial, x, {outputs, trial.DimsOf(x).back()}, 0, is_hybrid);
  return trial.Compute("FULLY_CONNECTED",
                       {"FullyConnectedOptions",
                        {{"keep_num_dims", true},
                         {"asymmetric_quantize_inputs", trial.OneIn(2)},
                         {"fused_activation_function", activation}}},
                       {x, constants[0], constants[1]});
}

}  // namespace flatrun::test
