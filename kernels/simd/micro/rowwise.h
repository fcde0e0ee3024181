#pragma once

// Functions of whole rows of `width` floats.

#include <cstddef>

#include "core/optimize/operators.h"
#include "kernels/simd/micro/isa.h"

namespace flatrun::simd::FLATRUN_ISA {

// Writes exp(beta (x - max(x))) for one row, and returns the sum. Beta is not negative.
float Exponentiate(const float* in, size_t width, float beta, float* out);
// Those, divided by their sum.
void SoftmaxRows(const float* in, size_t rows, size_t width, float beta, float* out);
// The logarithms of those, for a beta of 1. The output must not be the input.
void LogSoftmaxRows(const float* in, size_t rows, size_t width, float* out);

// The index of the first greatest element, as an integer of four or eight bytes.
void ArgMax(const float* in, size_t rows, size_t width, size_t index_size, std::byte* out);

// The gains and the offsets may be null.
void Normalize(const Norm& norm, const float* in, size_t rows, const float* gains,
               const float* offsets, float* out);

}  // namespace flatrun::simd::FLATRUN_ISA
