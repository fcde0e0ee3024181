#include "kernels/ops/common/activation.h"

#include <algorithm>
#include <cmath>

#include "schema/options_generated.h"

namespace flatrun {

Result<Activation> Activation::Of(int function) {
  switch (function) {
    case schema::ActivationFunctionType_NONE:
      return Activation{};
    case schema::ActivationFunctionType_RELU:
      return Activation{.min = 0};
    case schema::ActivationFunctionType_RELU_N1_TO_1:
      return Activation{.min = -1, .max = 1};
    case schema::ActivationFunctionType_RELU6:
      return Activation{.min = 0, .max = 6};
    case schema::ActivationFunctionType_TANH:
      return Activation{.kind = kTanh};
    case schema::ActivationFunctionType_SIGN_BIT:
      return Activation{.kind = kSignBit};
    default:
      return Invalid("activation {} is unknown", function);
  }
}

Result<Activation> Activation::ClampOf(int function) {
  FLATRUN_TRY_ASSIGN(const Activation activation, Of(function));
  if (activation.kind == kClamp) return activation;
  return Unsupported("the activation {} cannot be fused here",
                     activation.kind == kTanh ? "TANH" : "SIGN_BIT");
}

float Activation::operator()(float x) const {
  if (kind == kTanh) return std::tanh(x);
  if (kind == kSignBit) return std::signbit(x) ? 1 : 0;
  return std::clamp(x, min, max);
}

void Activation::Apply(std::span<float> values) const {
  for (float& value : values) value = (*this)(value);
}

}  // namespace flatrun
