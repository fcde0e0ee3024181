#include "kernels/simd/micro/copy.h"

#include <algorithm>
#include <utility>

#include "kernels/simd/micro/vector.h"

namespace flatrun::simd {
namespace {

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

  I32x4 words;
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
  if (bytes <= 32) return by_ends(U8x16{});
  each_run([&](auto writer) {
    size_t at = 0;
    for (; at != bytes / 64 * 64; at += 64) writer.template Write<U8x16, 4>(to, at);
    for (; at < bytes; at += 16) writer.template Write<U8x16>(to, std::min(at, bytes - 16));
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

void FillRuns(uint32_t word, std::byte* to, size_t to_step, size_t runs, size_t bytes) {
  WriteRuns(to, to_step, runs, bytes, [&] { return Filler{Splat(As<int32_t>(word))}; });
}

}  // namespace flatrun::simd
