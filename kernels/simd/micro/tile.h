#pragma once

// The end of every kernel that holds a tile of results in registers.

#include "kernels/simd/micro/finish.h"
#include "kernels/simd/micro/vector.h"

namespace flatrun::simd::FLATRUN_ISA {

// kRows rows of kVectors vectors. One spilled sum halves a kernel's speed.
template <int kRows, int kVectors, typename V = VecF32>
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
    const VecI32 inside = FirstLanes(columns - v * kLanes);
    FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) {
      const VecF32 x = Load(from + r * stride + v * sizeof(VecF32));
      // They end with a quad, but perhaps not with a wider vector. Adding -0 changes nothing.
      tile.at[r][v] += kLanes == kQuad ? x : inside ? x : Splat(-0.0F);
    }
  }
}

// V8 builds a vector constant anew, in four instructions, wherever it is used. Loads are cheaper.
struct TileConstants {
#ifdef __wasm__
  VecU8 low_parts[2];  // Picks the low two bytes of each lane, and the low one.
  VecU8 halves_apart;  // Picks the low two bytes of each lane, and then the high two.
#endif
  VecI32 high_bits[2];  // The high four bits of each byte, and the high two.
  VecF32 zero, one, sixth, half, rounding_bias;
  VecI32 half_bits;  // The sign, and the low five bits of the exponent with all below them.
  VecF32 half_scale;
};
extern const TileConstants kTileConstants;

// Stores the low two bytes of each lane, or the low one: Write<T>(to, Gather(x), lanes). Wasm
// gathers them by a table, so that both sizes share that code. Other machines narrow as they store.
struct LowParts {
#ifdef __wasm__
  explicit LowParts(int are_bytes) : picks(kTileConstants.low_parts[are_bytes]) {}
  FLATRUN_INLINE VecF32 Gather(VecF32 x) const { return As<VecF32>(Pick(As<VecU8>(x), picks)); }
  template <typename T>
  static constexpr auto Write =
      [](std::byte* to, VecF32 x, int /*lanes*/) { StoreLow<kLanes * sizeof(T)>(to, x); };

  VecU8 picks;
#else
  explicit LowParts(int /*are_bytes*/) {}
  FLATRUN_INLINE VecF32 Gather(VecF32 x) const { return x; }
  template <typename T>
  static constexpr auto Write = [](std::byte* to, VecF32 x, int lanes) {
    StoreLanes(to, __builtin_convertvector(As<VecI32>(x), Vector<T, kLanes>), lanes);
  };
#endif
};

// A NaN is quantised as 0. FinishTile leaves that to the few kernels that can make one of numbers.
template <int kRows, int kVectors>
FLATRUN_INLINE void ZeroNaNsToQuantize(Tile<kRows, kVectors>& tile, const Finish& finish) {
  if (!finish.quantizes()) return;
  // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
  tile.ForEach([](VecF32& x, int, int) { x = As<VecF32>(As<VecI32>(x) & (x == x)); });
}

// Finishes and stores a tile whose first element, of column `column`, belongs at `out`. With
// kHasMaskedStores, only `last_lanes` of each row's last vector are stored.
template <int kRows, int kVectors>
FLATRUN_INLINE void FinishTile(Tile<kRows, kVectors>& tile, const Finish& finish, int column,
                               std::byte* out, size_t stride, int last_lanes = kLanes) {
  const auto store = [&](size_t element_size, auto write) FLATRUN_INLINE_LAMBDA {
    std::byte* row = out;
    FLATRUN_UNROLL for (int r = 0; r < kRows; ++r, row += stride) {
      FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
        write(row + v * kLanes * element_size, tile.at[r][v],
              v + 1 < kVectors ? kLanes : last_lanes);
      }
    }
  };
  const auto store_floats = [&](auto function) FLATRUN_INLINE_LAMBDA {
    store(sizeof(float),
          [&](std::byte* to, VecF32 x, int lanes) { StoreLanes(to, function(x), lanes); });
  };
  const int mode = finish.mode;
  if ((mode & Finish::kClamp) != 0) {
    const VecF32 min = Splat(finish.min), max = Splat(finish.max);
    return store_floats([&](VecF32 x) { return Min(Max(x, min), max); });
  }
  if ((mode & (Finish::kToReal | Finish::kToInt16 | Finish::kToByte)) != 0) {
    const VecF32 inverse_scale = Splat(finish.inverse_scale), bias = Splat(finish.bias);
    const VecF32 min = Splat(finish.min), max = Splat(finish.max);
    tile.ForEach(
        [&](VecF32& x, int, int) { x = Min(Max(min, MulAdd(x, inverse_scale, bias)), max); });
    if ((mode & Finish::kToReal) != 0) {
      const VecF32 scale = Splat(finish.scale);
      return store_floats([&](VecF32 x) { return (x - bias) * scale; });
    }
    const LowParts parts(mode / Finish::kToByte);
    tile.ForEach([&](VecF32& x, int, int) { x = parts.Gather(x); });
    if ((mode & Finish::kToInt16) != 0) return store(2, LowParts::Write<int16_t>);
    return store(1, LowParts::Write<int8_t>);
  }
  if ((mode & Finish::kFloor) != 0) {
    const VecF32 min = Splat(finish.min);
    return store_floats([&](VecF32 x) { return Max(x, min); });
  }
  if ((mode & Finish::kPrelu) != 0) {
    const VecF32 zero = kTileConstants.zero;
    tile.template ForEachWith<VecF32>(finish.slopes + column, [&](VecF32& x, VecF32 slope) {
      x = MulAdd(Min(x, zero), slope, Max(x, zero));
    });
  } else if ((mode & Finish::kHardSwish) != 0) {
    const TileConstants k = kTileConstants;
    tile.ForEach(
        [&](VecF32& x, int, int) { x *= Min(Max(MulAdd(x, k.sixth, k.half), k.zero), k.one); });
  }
  store_floats([](VecF32 x) { return x; });
}

// Copies the first `bytes` of each row, which are less than a vector, out of a tile that was
// finished into a buffer with a vector to a row.
#ifdef __AVX512F__
FLATRUN_INLINE void CopyNarrowRows(const void* from, int rows, size_t bytes, std::byte* out,
                                   size_t stride) {
  const uint64_t inside = (uint64_t{1} << bytes) - 1;
  FLATRUN_UNROLL for (int r = 0; r < rows; ++r) {
    _mm512_mask_storeu_epi8(out + r * stride, inside,
                            Load<__m512i>(static_cast<const VecF32*>(from) + r));
  }
}
#else
void CopyNarrowRows(const void* from, int rows, size_t bytes, std::byte* out, size_t stride);
#endif

// FinishTile, where the output has `columns` in all, which may be fewer than a vector.
template <int kRows>
FLATRUN_INLINE void FinishNarrowTile(Tile<kRows, 1>& tile, const Finish& finish, int column,
                                     int columns, std::byte* out, size_t stride) {
  if constexpr (kHasMaskedStores) {
    return FinishTile(tile, finish, column, out, stride, std::min(columns - column, kLanes));
  }
  VecF32 narrow[kRows];
  const bool is_narrow = columns < kLanes;
  FinishTile(tile, finish, column, is_narrow ? reinterpret_cast<std::byte*>(narrow) : out,
             is_narrow ? sizeof(VecF32) : stride);
  if (is_narrow) CopyNarrowRows(narrow, kRows, columns * finish.element_size(), out, stride);
}

// The same for an output that has at least a quad of columns.
template <int kRows>
FLATRUN_INLINE void FinishQuads(Tile<kRows, 1>& tile, const Finish& finish, int column, int columns,
                                std::byte* out, size_t stride) {
  if constexpr (kLanes == kQuad) {
    FinishTile(tile, finish, column, out, stride);
  } else {
    FinishNarrowTile(tile, finish, column, columns, out, stride);
  }
}

// Where the last vector starts, of at least a quad of columns: it is moved back to end with them.
FLATRUN_INLINE int LastVectorOf(int columns) {
  return kLanes == kQuad ? columns - kLanes : std::max(columns - kLanes, 0);
}

}  // namespace flatrun::simd::FLATRUN_ISA
