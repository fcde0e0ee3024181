#pragma once

// The end of every kernel that holds a tile of results in registers.

#include "kernels/simd/micro/finish.h"
#include "kernels/simd/micro/vector.h"

namespace flatrun::simd {

// kRows rows of kVectors * 4 columns. V8 has 15 vector registers to give on x64, and one spilled
// sum halves a kernel's speed.
template <int kRows, int kVectors, typename V = F32x4>
struct Tile {
  // Calls visit(vector, row, first column) for each vector.
  template <typename Visit>
  FLATRUN_INLINE void ForEach(Visit visit) {
    FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) {
      FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) visit(at[r][v], r, v * kLanes);
    }
  }

  // Combines each vector with the one of `by_column` that has its columns.
  template <typename W, typename Visit>
  FLATRUN_INLINE void ForEachWith(const void* by_column, Visit visit) {
    FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
      const W other = Load<W>(static_cast<const W*>(by_column) + v);
      FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) visit(at[r][v], other);
    }
  }

  V at[kRows][kVectors];
};

// Adds the first `columns` columns of the rows at `from`, which are `stride` bytes apart.
template <int kRows, int kVectors>
FLATRUN_INLINE void AddResidual(Tile<kRows, kVectors>& tile, const std::byte* from, size_t stride,
                                int columns) {
  FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
    if (columns <= v * kLanes) return;
    FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) {
      tile.at[r][v] += Load(from + r * stride + v * sizeof(F32x4));
    }
  }
}

// V8 builds a vector constant anew, in four instructions, wherever it is used. Loads are cheaper.
struct TileConstants {
  U8x16 low_parts[2];  // Picks the low two bytes of each lane, and the low one.
  U8x16 halves_apart;  // Picks the low two bytes of each lane, and then the high two.
  I32x4 high_bits[2];  // The high four bits of each byte, and the high two.
  F32x4 zero, one, sixth, half, rounding_bias;
  I32x4 half_bits;  // The sign, and the low five bits of the exponent with all below them.
  F32x4 half_scale;
};
extern const TileConstants kTileConstants;

// A NaN is quantised as 0. FinishTile leaves that to the few kernels that can make one of numbers.
template <int kRows, int kVectors>
FLATRUN_INLINE void ZeroNaNsToQuantize(Tile<kRows, kVectors>& tile, const Finish& finish) {
  if (!finish.quantizes()) return;
  // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
  tile.ForEach([](F32x4& x, int, int) { x = As<F32x4>(As<I32x4>(x) & (x == x)); });
}

// Finishes and stores a tile whose first element, of column `column`, belongs at `out`.
template <int kRows, int kVectors>
FLATRUN_INLINE void FinishTile(Tile<kRows, kVectors>& tile, const Finish& finish, int column,
                               std::byte* out, size_t stride) {
  const auto store = [&](size_t element_size, auto write) {
    std::byte* row = out;
    FLATRUN_UNROLL for (int r = 0; r < kRows; ++r, row += stride) {
      FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
        write(row + v * kLanes * element_size, tile.at[r][v]);
      }
    }
  };
  const auto store_floats = [&](auto function) {
    store(sizeof(float), [&](std::byte* to, F32x4 x) { Store(to, function(x)); });
  };
  const int mode = finish.mode;
  if ((mode & Finish::kClamp) != 0) {
    const F32x4 min = Splat(finish.min), max = Splat(finish.max);
    return store_floats([&](F32x4 x) { return Min(Max(x, min), max); });
  }
  if ((mode & (Finish::kToReal | Finish::kToInt16 | Finish::kToByte)) != 0) {
    const F32x4 inverse_scale = Splat(finish.inverse_scale), bias = Splat(finish.bias);
    const F32x4 min = Splat(finish.min), max = Splat(finish.max);
    tile.ForEach(
        [&](F32x4& x, int, int) { x = Min(Max(min, MulAdd(x, inverse_scale, bias)), max); });
    if ((mode & Finish::kToReal) != 0) {
      const F32x4 scale = Splat(finish.scale);
      return store_floats([&](F32x4 x) { return (x - bias) * scale; });
    }
    const U8x16 picks = kTileConstants.low_parts[mode / Finish::kToByte];
    tile.ForEach([&](F32x4& x, int, int) { x = As<F32x4>(Pick(As<U8x16>(x), picks)); });
    if ((mode & Finish::kToInt16) != 0) {
      return store(2, [](std::byte* to, F32x4 x) { StoreLow64(to, As<U8x16>(x)); });
    }
    return store(1, [](std::byte* to, F32x4 x) { StoreLow32(to, As<U8x16>(x)); });
  }
  if ((mode & Finish::kFloor) != 0) {
    const F32x4 min = Splat(finish.min);
    return store_floats([&](F32x4 x) { return Max(x, min); });
  }
  if ((mode & Finish::kPrelu) != 0) {
    const F32x4 zero = kTileConstants.zero;
    tile.template ForEachWith<F32x4>(finish.slopes + column, [&](F32x4& x, F32x4 slope) {
      x = MulAdd(Min(x, zero), slope, Max(x, zero));
    });
  } else if ((mode & Finish::kHardSwish) != 0) {
    const TileConstants k = kTileConstants;
    tile.ForEach(
        [&](F32x4& x, int, int) { x *= Min(Max(MulAdd(x, k.sixth, k.half), k.zero), k.one); });
  }
  store_floats([](F32x4 x) { return x; });
}

// Copies the first `bytes` of each row out of a tile that was finished into a buffer, 16 bytes to a
// row, because the output has fewer than four columns.
void CopyNarrowRows(const void* from, int rows, size_t bytes, std::byte* out, size_t stride);

}  // namespace flatrun::simd
