#pragma once

// Moves runs of bytes. A short run costs no call, and nothing outside a run is read or written.

#include <cstddef>
#include <cstdint>

#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

// Swaps the rows and columns of a matrix of bytes, which has at least kByteTile of each.
constexpr int kByteTile = 8;

namespace FLATRUN_ISA {

// Run i goes from `from + i * from_step` to `to + i * to_step`.
void CopyRuns(const std::byte* from, ptrdiff_t from_step, std::byte* to, size_t to_step,
              size_t runs, size_t bytes);

// Run i comes from `from + picks[i] * bytes`, and they are written end to end.
void PickRuns(const std::byte* from, const int32_t* picks, std::byte* to, size_t runs,
              size_t bytes);

void TransposeBytes(const std::byte* from, ptrdiff_t from_step, int rows, int columns,
                    std::byte* to, size_t to_step);

// Makes pixels of three planes of four-byte elements. There are at least four pixels.
void InterleaveThree(const std::byte* from, ptrdiff_t plane_step, size_t pixels, std::byte* to);

// Fills runs with `word`, which is one element repeated.
void FillRuns(uint32_t word, std::byte* to, size_t to_step, size_t runs, size_t bytes);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
