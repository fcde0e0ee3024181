#pragma once

// Inner loops that get the operands of a matrix product ready.

#include <cstddef>
#include <cstdint>

#include "kernels/simd/micro/gemm.h"
#include "kernels/simd/micro/isa.h"

namespace flatrun::simd::FLATRUN_ISA {

// Writes a panel of `vectors` vectors from `count` columns of `steps` words, `stride` bytes apart.
// Missing columns repeat the last.
void PackColumns(const std::byte* columns, size_t stride, int count, int steps, int vectors,
                 std::byte* panel);
// The same from floats whose steps, and not whose columns, are `stride` bytes apart.
void PackRows(const std::byte* rows, size_t stride, int steps, int vectors, std::byte* panel);

// out[i] = first + i * step
void FillSteps(size_t first, size_t step, int count, int32_t* out);

// The sum of the first `bytes` of each segment of each row, as DotInt8 reads them.
void SumRows(const GemmArgs& args, int bytes, int rows, RowTerms* terms);

}  // namespace flatrun::simd::FLATRUN_ISA
