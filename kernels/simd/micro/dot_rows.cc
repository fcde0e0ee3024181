#include "kernels/simd/micro/dot_rows.h"

#include <algorithm>

#include "kernels/simd/micro/tile.h"

namespace flatrun::simd::FLATRUN_ISA {

// The lanes go along the depth. The rows on the right come from memory, so those of a tile are far
// apart, and make three long streams. A tile that passes the last row repeats it.
FLATRUN_KERNEL void DotRows(FloatRows left, FloatRows right, int depth, float* out) {
  const int apart = (right.count + kDotTile - 1) / kDotTile, whole = depth / kLanes * kLanes;
  for (int first_column = 0; first_column < apart; ++first_column) {
    for (int first_row = 0; first_row < left.count; first_row += kDotTile) {
      const auto row = [&](int i) { return std::min(first_row + i, left.count - 1); };
      const auto column = [&](int i) {
        return std::min(first_column + i * apart, right.count - 1);
      };
      const float *a[kDotTile], *b[kDotTile];
      FLATRUN_UNROLL for (int i = 0; i < kDotTile; ++i) {
        a[i] = left.data + row(i) * left.stride;
        b[i] = right.data + column(i) * right.stride;
      }
      Tile<kDotTile, kDotTile> sums{};
      const auto add = [&](int at, auto load) {
        FLATRUN_UNROLL for (int c = 0; c < kDotTile; ++c) {
          FLATRUN_UNROLL for (int r = 0; r < kDotTile; ++r) {
            sums.at[r][c] = MulAdd(load(a[r] + at), load(b[c] + at), sums.at[r][c]);
          }
        }
      };
      if (whole < depth) {
        const VecI32 inside = FirstLanes(depth - whole);
        add(whole, [&](const float* from) { return As<VecF32>(Load<VecI32>(from) & inside); });
      }
      for (int at = 0; at != whole; at += kLanes) {
        add(at, [](const float* from) { return Load(from); });
      }
      FLATRUN_UNROLL for (int r = 0; r < kDotTile; ++r) {
        const auto [x, y, z] = sums.at[r];
        const QuadF32 totals = SumsOfLanes(x, y, z, z);
        float* const line = out + size_t{1} * row(r) * right.count;
        FLATRUN_UNROLL for (int c = 0; c < kDotTile; ++c) line[column(c)] = totals[c];
      }
    }
  }
}

int CountUpToLastAbove(const float* values, int count, float limit) {
  const VecF32 limits = Splat(limit);
  while (count >= kLanes && AllLanes(Load(values + count - kLanes) <= limits)) {
    count -= kLanes;
  }
  while (count > 0 && values[count - 1] <= limit) --count;
  return count;
}

}  // namespace flatrun::simd::FLATRUN_ISA
