#pragma once

#include "kernels/simd/micro/tile.h"

namespace flatrun::simd {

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
    alignas(16) std::byte last[sizeof(F32x4)];
    Tile<1, 1> tile;
    next(tile);
    FinishTile(tile, finish, 0, count < kLanes ? last : out, 0);
    if (count < kLanes) return CopyNarrowRows(last, 1, count * size, out, 0);
  }
}

// Stores the first `count` lanes, or all of them if that is more.
FLATRUN_INLINE void StoreUpTo(float* to, F32x4 value, size_t count) {
  if (count >= kLanes) {
    Store(to, value);
  } else {
    StoreFirst(to, value, static_cast<int>(count));
  }
}

}  // namespace flatrun::simd
