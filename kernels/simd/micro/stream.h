#pragma once

// Loops over arrays of floats. They read less than a vector past the end, and write nothing there.

#include <algorithm>

#include "kernels/simd/micro/tile.h"

namespace flatrun::simd::FLATRUN_ISA {

// Finishes and stores `count` results. Each call of next(tile) gives as many more as fit the tile.
template <typename Next>
FLATRUN_INLINE void Stream(size_t count, const Finish& finish, std::byte* out, Next next) {
  constexpr int kVectors = 8;
  constexpr size_t kStep = size_t{kVectors} * kLanes;
  const size_t size = finish.element_size();
  for (; count >= kStep; count -= kStep, out += kStep * size) {
    Tile<1, kVectors> tile;
    next(tile);
    FinishTile(tile, finish, 0, out, 0);
  }
  for (; count > 0; count -= kLanes, out += kLanes * size) {
    alignas(VecF32) std::byte last[sizeof(VecF32)];
    Tile<1, 1> tile;
    next(tile);
    FinishTile(tile, finish, 0, count < kLanes ? last : out, 0);
    if (count < kLanes) return CopyNarrowRows(last, 1, count * size, out, 0);
  }
}

// Calls visit(at, slot, lanes) for the vector at each `at + slot * kLanes` below `count`, of which
// `lanes` are inside. The slot is a constant below kVectors, so it costs an address nothing.
template <int kVectors, typename Visit>
FLATRUN_INLINE void Sweep(size_t count, Visit visit) {
  constexpr size_t kStep = size_t{kVectors} * kLanes;
  size_t at = 0;
  for (const size_t end = count / kStep * kStep; at != end; at += kStep) {
    FLATRUN_UNROLL for (size_t slot = 0; slot < kVectors; ++slot) visit(at, slot, kLanes);
  }
  for (; at < count; at += kLanes) visit(at, 0, std::min<size_t>(count - at, kLanes));
}

FLATRUN_INLINE VecF32 LoadSlot(const float* from, size_t slot) {
  return Load(from + slot * kLanes);
}

// `x` in the first `lanes`, and `other` in the rest.
FLATRUN_INLINE VecF32 Within(size_t lanes, VecF32 x, VecF32 other = {}) {
  if (lanes == kLanes) return x;
  return FirstLanes(static_cast<int>(lanes)) != 0 ? x : other;
}

FLATRUN_INLINE void StoreSlot(float* to, size_t slot, size_t lanes, VecF32 value) {
  if (lanes == kLanes) {
    Store(to + slot * kLanes, value);
  } else if constexpr (kLanes == kQuad) {
    to += slot * kLanes;
    to[0] = value[0];
    if (lanes > 1) to[1] = value[1];
    if (lanes > 2) to[2] = value[2];
  } else {
    const VecF32 copy = value;
    CopyNarrowRows(&copy, 1, lanes * sizeof(float),
                   reinterpret_cast<std::byte*>(to + slot * kLanes), 0);
  }
}

// out[i] = function(in[i]). A long function needs fewer vectors in a turn to hide the loop's cost.
template <int kVectors, typename Function>
FLATRUN_INLINE void Map(const float* in, size_t count, float* out, Function function) {
  Sweep<kVectors>(count, [&](size_t at, size_t slot, size_t lanes) {
    StoreSlot(out + at, slot, lanes, function(LoadSlot(in + at, slot)));
  });
}

}  // namespace flatrun::simd::FLATRUN_ISA
