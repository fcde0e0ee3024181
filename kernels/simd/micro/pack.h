#pragma once

// Inner loops that get the operands of a matrix product ready.

#include <cstddef>
#include <cstdint>

#include "kernels/simd/micro/gemm.h"

namespace flatrun::simd {

// Writes a panel of `vectors` * 4 columns from `count` columns of `steps` 4-byte words, `stride`
// bytes apart. Missing columns repeat the last.
void PackColumns(const std::byte* columns, size_t stride, int count, int steps, int vectors,
                 std::byte* panel);
// The same from floats whose steps, and not whose columns, are `stride` bytes apart.
void PackRows(const std::byte* rows, size_t stride, int steps, int vectors, std::byte* panel);

// out[i] = in[i] - zero, for int8 or uint8.
void WidenWeights(const std::byte* in, bool is_signed, int zero, int count, int16_t* out);
void NarrowWeights(const int16_t* in, int count, int8_t* out);
// From floats that were finite float16.
void NarrowHalves(const float* in, size_t count, std::byte* out);
bool AreFiniteHalves(const std::byte* halves, size_t count);
// Sixteen weights go into eight bytes: the first eight in the low halves. Weights are int8 or
// int16.
void PackNibbles(const std::byte* in, size_t weight_size, size_t count, std::byte* out);
void UnpackNibbles(const std::byte* in, size_t weight_size, size_t count, std::byte* out);
int32_t SumOf(const int16_t* values, int count);

// out[i] = first + i * step
void FillSteps(size_t first, size_t step, int count, int32_t* out);

struct MinMax {
  float min, max;
};
// Both include 0. If there is a NaN or an infinity, `max` is NaN.
MinMax FindMinMax(const float* values, int count);

// The sum of the first `bytes` of each segment of each row, as DotQuads reads them.
void SumRows(const GemmArgs& args, int bytes, int rows, RowTerms* terms);

}  // namespace flatrun::simd
