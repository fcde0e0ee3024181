#pragma once

// The inner loops of the recurrent operators.

#include <span>

#include "core/runtime/tensor.h"
#include "kernels/ops/common/activation.h"

namespace flatrun {

// sums += matrix x. The matrix is float32, or bytes with one scale or one for each row.
void AddProduct(const Tensor& matrix, const float* x, float* sums);

// These are within a few roundings of the exact value.
void ApplyLogistic(std::span<float> values);
void ApplyTanh(std::span<float> values);
void Activate(const Activation& activation, std::span<float> values);

// values[i] *= factors[i]
void MultiplyBy(const float* factors, std::span<float> values);

}  // namespace flatrun
