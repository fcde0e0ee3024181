#pragma once

// The loops with which a few queries attend to a cache where it lies, without packing it.

#include <cstddef>

#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

// DotRows does best with a multiple of this many rows on its left.
constexpr int kDotTile = 3;

// `count` runs of floats, each `stride` floats after the one before.
struct FloatRows {
  const float* data;
  int stride, count;
};

namespace FLATRUN_ISA {

// out[r, c] = left[r] . right[c], over `depth` floats. `out` is dense.
void DotRows(FloatRows left, FloatRows right, int depth, float* out);

// How many of the floats are left without those at their end that are at most `limit`.
int CountUpToLastAbove(const float* values, int count, float limit);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
