#include "kernels/simd/micro/copy.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/simd/micro/vector.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

using Bytes16 = Vector<uint8_t, 16>;

// Writes a Piece, or several in a row, at some offset of a run.
struct Copier {
  template <typename Piece, int kCount = 1>
  FLATRUN_INLINE void Write(std::byte* run, size_t at) const {
    const std::byte* in = from + at;
    std::byte* out = run + at;
    FLATRUN_UNROLL for (size_t i = 0; i < kCount * sizeof(Piece); i += sizeof(Piece)) {
      Store(out + i, Load<Piece>(in + i));
    }
  }

  const std::byte* from;
};

struct Filler {
  template <typename Piece, int kCount = 1>
  FLATRUN_INLINE void Write(std::byte* run, size_t at) const {
    std::byte* out = run + at;
    FLATRUN_UNROLL for (size_t i = 0; i < kCount * sizeof(Piece); i += sizeof(Piece)) {
      Store(out + i, Load<Piece>(&words));
    }
  }

  VecI32 words;
};

// A run is covered by pieces of the widest size that fits, of which the last two may overlap.
template <typename NextWriter>
FLATRUN_INLINE void WriteRuns(std::byte* to, size_t to_step, size_t runs, size_t bytes,
                              NextWriter next_writer) {
  const auto each_run = [&](auto cover) {
    for (; runs > 0; --runs, to += to_step) cover(next_writer());
  };
  const auto by_ends = [&]<typename Piece>(Piece) {
    each_run([&](auto writer) {
      writer.template Write<Piece>(to, 0);
      if (bytes > sizeof(Piece)) writer.template Write<Piece>(to, bytes - sizeof(Piece));
    });
  };
  if (bytes < 2) return by_ends(uint8_t{});
  if (bytes < 4) return by_ends(uint16_t{});
  if (bytes < 8) return by_ends(uint32_t{});
  if (bytes < 16) return by_ends(uint64_t{});
  if (bytes <= 32) return by_ends(Bytes16{});
  if constexpr (sizeof(VecU8) > 32) {
    if (bytes <= 64) return by_ends(Vector<uint8_t, 32>{});
  }
  constexpr size_t kWidest = sizeof(VecU8);
  each_run([&](auto writer) {
    size_t at = 0;
    for (; at != bytes / 64 * 64; at += 64) writer.template Write<VecU8, 64 / kWidest>(to, at);
    for (; at < bytes; at += kWidest)
      writer.template Write<VecU8>(to, std::min(at, bytes - kWidest));
  });
}

}  // namespace

void CopyRuns(const std::byte* from, ptrdiff_t from_step, std::byte* to, size_t to_step,
              size_t runs, size_t bytes) {
  WriteRuns(to, to_step, runs, bytes,
            [&] { return Copier{std::exchange(from, from + from_step)}; });
}

void PickRuns(const std::byte* from, const int32_t* picks, std::byte* to, size_t runs,
              size_t bytes) {
  WriteRuns(to, bytes, runs, bytes, [&] { return Copier{from + *picks++ * bytes}; });
}

// Interleaving the two halves of an 8 x 8 tile rotates the six bits of each byte's index by one, so
// doing it three times swaps its row and its column.
void TransposeBytes(const std::byte* from, ptrdiff_t from_step, int rows, int columns,
                    std::byte* to, size_t to_step) {
  using U64x2 = Vector<uint64_t, 2>;
  const auto low = [](Bytes16 a, Bytes16 b) {
    return __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  };
  const auto high = [](Bytes16 a, Bytes16 b) {
    return __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15,
                                   31);
  };
  // The last tiles move back to end with the matrix.
  for (int next_column = 0; next_column < columns; next_column += kByteTile) {
    const int column = std::min(next_column, columns - kByteTile);
    for (int next_row = 0; next_row < rows; next_row += kByteTile) {
      const int row = std::min(next_row, rows - kByteTile);
      const std::byte* in = from + row * from_step + column;
      std::byte* out = to + column * to_step + row;
      std::array<Bytes16, 4> tile;
      FLATRUN_UNROLL for (int i = 0; i < 4; ++i) {
        tile[i] = As<Bytes16>(U64x2{Load<uint64_t>(in + 2 * i * from_step),
                                    Load<uint64_t>(in + (2 * i + 1) * from_step)});
      }
      FLATRUN_UNROLL for (int turn = 0; turn < 3; ++turn) {
        const auto [a, b, c, d] = tile;
        tile = {low(a, c), high(a, c), low(b, d), high(b, d)};
      }
      FLATRUN_UNROLL for (int i = 0; i < kByteTile; ++i) {
        Store(out + i * to_step, As<U64x2>(tile[i / 2])[i % 2]);
      }
    }
  }
}

void InterleaveThree(const std::byte* from, ptrdiff_t plane_step, size_t pixels, std::byte* to) {
  for (size_t next = 0; next < pixels; next += kQuad) {
    const size_t at = std::min(next, pixels - kQuad) * sizeof(float);
    const QuadF32 a = Load<QuadF32>(from + at), b = Load<QuadF32>(from + plane_step + at);
    const QuadF32 c = Load<QuadF32>(from + 2 * plane_step + at);
    const QuadF32 ab = __builtin_shufflevector(a, b, 0, 2, 4, 6);
    const QuadF32 ca = __builtin_shufflevector(c, a, 0, 2, 5, 7);
    const QuadF32 bc = __builtin_shufflevector(b, c, 1, 3, 5, 7);
    Store(to + 3 * at, __builtin_shufflevector(ab, ca, 0, 2, 4, 6));
    Store(to + 3 * at + 16, __builtin_shufflevector(bc, ab, 0, 2, 5, 7));
    Store(to + 3 * at + 32, __builtin_shufflevector(ca, bc, 1, 3, 5, 7));
  }
}

void FillRuns(uint32_t word, std::byte* to, size_t to_step, size_t runs, size_t bytes) {
  WriteRuns(to, to_step, runs, bytes, [&] { return Filler{Splat(As<int32_t>(word))}; });
}

}  // namespace flatrun::simd::FLATRUN_ISA
