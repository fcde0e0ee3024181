#include "kernels/simd/micro/copy.h"

#include <utility>

#include "kernels/simd/micro/vector.h"

namespace flatrun::simd {
namespace {

constexpr size_t kBlock = 4 * sizeof(U8x16);

// For each run, next_run() gives a function that writes (to, offset, a value as wide as the piece).
// A run is covered by pieces of the widest size that fits, of which the last two may overlap.
template <typename NextRun>
FLATRUN_INLINE void WriteRuns(std::byte* to, size_t to_step, size_t runs, size_t bytes,
                              NextRun next_run) {
  const auto each_run = [&](auto cover) {
    for (; runs > 0; --runs, to += to_step) cover(next_run());
  };
  const auto by_ends = [&]<typename Piece>(Piece piece) {
    if (bytes == sizeof piece) return each_run([&](auto write) { write(to, 0, piece); });
    each_run([&](auto write) {
      write(to, 0, piece);
      write(to, bytes - sizeof piece, piece);
    });
  };
  if (bytes < 2) return each_run([&](auto write) { write(to, 0, uint8_t{}); });
  if (bytes < 4) return by_ends(uint16_t{});
  if (bytes < 8) return by_ends(uint32_t{});
  if (bytes < 16) return by_ends(uint64_t{});
  if (bytes <= 32) return by_ends(U8x16{});
  each_run([&](auto write) {
    size_t at = 0;
    for (; at < bytes / kBlock * kBlock; at += kBlock) {
      FLATRUN_UNROLL for (size_t i = 0; i < kBlock; i += 16) write(to, at + i, U8x16{});
    }
    for (; at + 16 < bytes; at += 16) write(to, at, U8x16{});
    write(to, bytes - 16, U8x16{});
  });
}

FLATRUN_INLINE auto CopierOf(const std::byte* from) {
  return [from]<typename Piece>(std::byte* to, size_t at, Piece) {
    Store(to + at, Load<Piece>(from + at));
  };
}

}  // namespace

void CopyRuns(const std::byte* from, ptrdiff_t from_step, std::byte* to, size_t to_step,
              size_t runs, size_t bytes) {
  WriteRuns(to, to_step, runs, bytes,
            [&] { return CopierOf(std::exchange(from, from + from_step)); });
}

void PickRuns(const std::byte* from, const int32_t* picks, std::byte* to, size_t runs,
              size_t bytes) {
  WriteRuns(to, bytes, runs, bytes, [&] { return CopierOf(from + *picks++ * bytes); });
}

void FillRuns(uint32_t word, std::byte* to, size_t to_step, size_t runs, size_t bytes) {
  const I32x4 words = Splat(As<int32_t>(word));
  WriteRuns(to, to_step, runs, bytes, [&] {
    return [&]<typename Piece>(std::byte* run, size_t at, Piece) {
      Store(run + at, Load<Piece>(&words));
    };
  });
}

}  // namespace flatrun::simd
