#pragma once

#include <span>

#include "core/runtime/op_context.h"
#include "kernels/ops/common/elements.h"
#include "kernels/ops/common/scale_grid.h"

namespace flatrun {

// A run of a tensor's elements, from index `first`, as scale * (q - zero_point), with one scale or
// one for each channel. A tensor without scales reads as in elements.h.
void ReadReals(const Tensor& tensor, int first, std::span<float> out);
void ReadReals(const Tensor& tensor, int first, std::span<double> out);
// The inverse: rounds half away from zero, and saturates. NaN becomes the zero point.
void WriteReals(Tensor& tensor, int first, std::span<const float> values);
void WriteReals(Tensor& tensor, int first, std::span<const double> values);

// These also take scales that are in tensors, once they have passed CheckScaleTensors.
void ReadReals(const OpContext& op, const Tensor& tensor, int first, std::span<float> out);
void ReadReals(const OpContext& op, const Tensor& tensor, int first, std::span<double> out);

}  // namespace flatrun
