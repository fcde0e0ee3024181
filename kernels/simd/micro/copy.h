#pragma once

// Moves runs of bytes. A short run costs no call, and nothing outside a run is read or written.

#include <cstddef>
#include <cstdint>

namespace flatrun::simd {

// Run i goes from `from + i * from_step` to `to + i * to_step`.
void CopyRuns(const std::byte* from, ptrdiff_t from_step, std::byte* to, size_t to_step,
              size_t runs, size_t bytes);

// Run i comes from `from + picks[i] * bytes`, and they are written end to end.
void PickRuns(const std::byte* from, const int32_t* picks, std::byte* to, size_t runs,
              size_t bytes);

// Fills runs with `word`, which is one element repeated.
void FillRuns(uint32_t word, std::byte* to, size_t to_step, size_t runs, size_t bytes);

}  // namespace flatrun::simd
