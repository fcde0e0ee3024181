#pragma once

// XNNPACK's microkernels for the instruction set. Each may read kSpareBytes past its input.

#include <cstddef>

#include "kernels/simd/micro/isa.h"

namespace flatrun::simd::FLATRUN_ISA {

void HalfToFloat(const void* in, size_t count, float* out);
void Tanh(const float* in, size_t count, float* out);
void Elu(const float* in, size_t count, float* out);

// Swaps the rows and columns of `in`, whose elements take four bytes. Strides are in bytes.
void Transpose32(const void* in, size_t in_stride, size_t rows, size_t columns, void* out,
                 size_t out_stride);

}  // namespace flatrun::simd::FLATRUN_ISA
