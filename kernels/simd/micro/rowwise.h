#pragma once

// Functions of whole rows of `width` floats.

#include <cstddef>

namespace flatrun::simd {

// exp(beta x) / sum(exp(beta x)), for a beta that is not negative.
void Softmax(const float* in, size_t rows, size_t width, float beta, float* out);

// The index of the first greatest element, as an integer of four or eight bytes.
void ArgMax(const float* in, size_t rows, size_t width, size_t index_size, std::byte* out);

// (x - mean) / sqrt(variance + epsilon) * gains + offsets. The offsets may be null.
void LayerNorm(const float* in, size_t rows, size_t width, float epsilon, const float* gains,
               const float* offsets, float* out);

}  // namespace flatrun::simd
