#pragma once

#include "core/runtime/tensor.h"
#include "kernels/ops/common/activation.h"
#include "kernels/simd/micro/recode.h"

namespace flatrun::simd {

// Inside the delegate a quantised tensor is stored in whichever coding its reader works in: as the
// reals that it stands for, as int16 around 0, or as bytes of either sign. All hold the same
// numbers.

constexpr Coding kReal;

// Whether it is float32, or 8 or 16 bits with one scale that float arithmetic can work with.
bool HasCoding(const Tensor& tensor);

// As the tensor itself is stored.
Coding OwnCoding(const Tensor& tensor);
// An 8-bit tensor's steps as another integer type, moved so that they fit.
Coding CodingAs(const Tensor& tensor, Type type);

// Turns real results into a tensor's values, clamped by `activation`, and stored as `coding`.
Finish FinishInto(const Tensor& tensor, const Coding& coding, const Activation& activation = {});
// The same for floats.
Finish ClampTo(float min, float max);

}  // namespace flatrun::simd
