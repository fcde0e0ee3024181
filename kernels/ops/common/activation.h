#pragma once

#include <span>

#include "core/base/status.h"

namespace flatrun {

// A fused activation, on real values. All but TANH and SIGN_BIT are a clamp to [min, max].
struct Activation {
  enum Kind : uint8_t { kClamp, kTanh, kSignBit };

  // `function` is a schema::ActivationFunctionType.
  static Result<Activation> Of(int function);
  // The same, for a kernel that can only clamp: it refuses the other two by name.
  static Result<Activation> ClampOf(int function);

  float operator()(float x) const;
  void Apply(std::span<float> values) const;

  Kind kind = kClamp;
  float min = -__builtin_inff();
  float max = __builtin_inff();
};

}  // namespace flatrun
