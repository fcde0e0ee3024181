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

// `row` is the index of the tile's first row in the residual.
template <int kRows, int kVectors>
FLATRUN_INLINE void AddResidual(Tile<kRows, kVectors>& tile, const Residual& residual, size_t row,
                                int column) {
  const int left = residual.columns - column;
  if (left <= 0) return;
  const float* from = residual.data + row * residual.columns + column;
  const size_t stride = residual.columns;
  if (left >= kVectors * kLanes) [[likely]] {
    tile.ForEach([&](F32x4& x, int r, int c) { x += Load(from + r * stride + c); });
    return;
  }
  tile.ForEach([&](F32x4& x, int r, int c) {
    if (c < left) x += As<F32x4>(Load<I32x4>(from + r * stride + c) & FirstLanes(left - c));
  });
}

// The low kBytes of each lane.
template <size_t kBytes>
FLATRUN_INLINE void StoreLowBytes(std::byte* to, F32x4 x, U8x16 picks) {
  const U8x16 packed = Pick(As<U8x16>(x), picks);
  if constexpr (kBytes == 1) {
    StoreLow32(to, packed);
  } else {
    StoreLow64(to, packed);
  }
}

// V8 builds a vector constant anew, in four instructions, wherever it is used. Loads are cheaper.
struct TileConstants {
  U8x16 low_bytes, low_halves;
  F32x4 zero, one, sixth, half;
};
extern const TileConstants kTileConstants;

template <int kRows, int kVectors>
FLATRUN_INLINE void Quantize(Tile<kRows, kVectors>& tile, const Finish& finish, std::byte* out,
                             size_t stride) {
  {
    const F32x4 min = Splat(finish.min);
    tile.ForEach([&](F32x4& x, int, int) { x = Max(min, x); });
  }
  const F32x4 max = Splat(finish.max);
  if (finish.mode == Finish::kToReal) {
    const F32x4 bias = Splat(finish.bias), scale = Splat(finish.scale);
    tile.ForEach([&](F32x4 x, int r, int c) {
      Store(out + r * stride + c * 4, (Min(x, max) - bias) * scale);
    });
  } else if (finish.mode == Finish::kToInt16) {
    const U8x16 picks = kTileConstants.low_halves;
    tile.ForEach([&](F32x4 x, int r, int c) {
      StoreLowBytes<2>(out + r * stride + c * 2, Min(x, max), picks);
    });
  } else {
    const U8x16 picks = kTileConstants.low_bytes;
    tile.ForEach(
        [&](F32x4 x, int r, int c) { StoreLowBytes<1>(out + r * stride + c, Min(x, max), picks); });
  }
}

// Finishes and stores a tile whose first element, of column `column`, belongs at `out`.
template <int kRows, int kVectors>
FLATRUN_INLINE void FinishTile(Tile<kRows, kVectors>& tile, const Finish& finish, int column,
                               std::byte* out, size_t stride) {
  const auto store = [&](auto activation) {
    tile.ForEach([&](F32x4 x, int r, int c) { Store(out + r * stride + c * 4, activation(x, c)); });
  };
  if (finish.mode == Finish::kClamp) {
    const F32x4 min = Splat(finish.min), max = Splat(finish.max);
    store([&](F32x4 x, int) { return Min(Max(x, min), max); });
  } else if (finish.mode == Finish::kPlain) {
    store([](F32x4 x, int) { return x; });
  } else if (finish.mode == Finish::kPrelu) {
    const F32x4 zero = kTileConstants.zero;
    F32x4 slopes[kVectors];
    FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
      slopes[v] = Load(finish.slopes + column + v * kLanes);
    }
    store([&](F32x4 x, int c) { return MulAdd(Min(x, zero), slopes[c / kLanes], Max(x, zero)); });
  } else if (finish.mode == Finish::kHardSwish) {
    const TileConstants k = kTileConstants;
    store([&](F32x4 x, int) { return x * Min(Max(MulAdd(x, k.sixth, k.half), k.zero), k.one); });
  } else {
    const F32x4 inverse_scale = Splat(finish.inverse_scale), bias = Splat(finish.bias);
    tile.ForEach([&](F32x4& x, int, int) { x = MulAdd(x, inverse_scale, bias); });
    Quantize(tile, finish, out, stride);
  }
}

// Copies the first `bytes` of each row out of a tile that was finished into a buffer, 16 bytes to a
// row, because the output has fewer than four columns.
void CopyNarrowRows(const void* from, int rows, size_t bytes, std::byte* out, size_t stride);

}  // namespace flatrun::simd
