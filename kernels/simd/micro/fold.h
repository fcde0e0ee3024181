#pragma once

// The inner loop of pools and reductions.

#include <cstddef>
#include <cstdint>

#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

// Each place's result is a run of elements, combined from the same run at each of a grid of taps.
// Sizes and steps are in bytes.
struct Fold {
  enum Op : uint8_t {
    kSum,
    kGreatest,  // These two let a NaN through, and the rest pass over it.
    kLeast,
    kMaxFloat,
    kMaxInt16,
    kMaxInt8,
    kMaxUInt8,
  };

  Op op = kSum;
  size_t run_bytes = 0, place_step = 0;
  size_t taps = 1, tap_step = 0;
  size_t tap_rows = 1, tap_row_step = 0;
  float divisor = 1;  // Of a sum.
};

namespace FLATRUN_ISA {

// The results are written end to end.
void FoldPlaces(const Fold& fold, const std::byte* in, size_t places, std::byte* out);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
