#include "kernels/simd/micro/fold.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd/micro/tile.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

template <Fold::Op kOp>
FLATRUN_INLINE VecF32 Combined(VecF32 so_far, VecF32 x) {
  const auto max_as = [&]<typename V>(V) {
    return As<VecF32>(__builtin_elementwise_max(As<V>(so_far), As<V>(x)));
  };
  switch (kOp) {
    case Fold::kSum:
      return so_far + x;
    case Fold::kGreatest:
      return Greater(so_far, x);
    case Fold::kLeast:
      return Lesser(so_far, x);
    case Fold::kMaxFloat:
      return Max(so_far, x);
    case Fold::kMaxInt16:
      return max_as(VecI16{});
    case Fold::kMaxInt8:
      return max_as(VecI8{});
    case Fold::kMaxUInt8:
      return max_as(VecU8{});
  }
}

// Folds the first kVectors of each place's run.
template <Fold::Op kOp, int kVectors>
[[gnu::noinline]] void FoldStrip(const Fold& fold, const std::byte* in, size_t places,
                                 std::byte* out, uint32_t identity) {
  const auto [op, run_bytes, place_step, taps, tap_step, tap_rows, tap_row_step, divisor] = fold;
  const auto start = As<VecF32>(Splat(As<int32_t>(identity)));
  const size_t row_span = taps * tap_step;
  for (; places > 0; --places, in += place_step, out += run_bytes) {
    Tile<1, kVectors> tile;
    tile.ForEach([&](VecF32& x, int, int) { x = start; });
    const std::byte* row = in;
    size_t rows_left = tap_rows;
    do {
      const std::byte* tap = row;
      do {
        tile.ForEach([&](VecF32& x, int, int c) { x = Combined<kOp>(x, Load(tap + c * 4)); });
      } while ((tap += tap_step) != row + row_span);
      row += tap_row_step;
    } while (--rows_left > 0);
    if (kOp == Fold::kSum && divisor != 1) {
      tile.ForEach([by = divisor](VecF32& x, int, int) { x /= by; });
    }
    if (kVectors > 1 || run_bytes >= sizeof(VecF32)) {
      tile.ForEach([&](VecF32 x, int, int c) { Store(out + c * 4, x); });
    } else if (run_bytes == sizeof(float)) {
      Store(out, tile.at[0][0][0]);
    } else {
      const VecF32 narrow = tile.at[0][0];
      CopyNarrowRows(&narrow, 1, run_bytes, out, 0);
    }
  }
}

struct Strips {
  decltype(&FoldStrip<Fold::kSum, 1>) by_width[3];  // Of 1, 2 and 4 vectors.
  uint32_t identity;
};

template <Fold::Op kOp>
constexpr Strips StripsOf(uint32_t identity) {
  return {{FoldStrip<kOp, 1>, FoldStrip<kOp, 2>, FoldStrip<kOp, 4>}, identity};
}

constexpr auto kMinusInfinity = std::bit_cast<uint32_t>(-INFINITY);
constexpr Strips kStrips[] = {StripsOf<Fold::kSum>(0),
                              StripsOf<Fold::kGreatest>(kMinusInfinity),
                              StripsOf<Fold::kLeast>(std::bit_cast<uint32_t>(INFINITY)),
                              StripsOf<Fold::kMaxFloat>(kMinusInfinity),
                              StripsOf<Fold::kMaxInt16>(0x80008000),
                              StripsOf<Fold::kMaxInt8>(0x80808080),
                              StripsOf<Fold::kMaxUInt8>(0)};

constexpr size_t kWidestStrip = size_t{4} * kLanes, kMostFloatTaps = 1024;

// A sum of so many taps that one in float would drift: parts are folded, and totalled in double.
void SumInParts(const Fold& fold, const std::byte* in, std::byte* out) {
  for (size_t at = 0; at < fold.run_bytes; at += kWidestStrip * sizeof(float)) {
    Fold part = {.run_bytes = std::min(fold.run_bytes - at, kWidestStrip * sizeof(float)),
                 .tap_step = fold.tap_step};
    float sums[kWidestStrip] = {};
    double totals[kWidestStrip] = {};
    for (size_t row = 0; row < fold.tap_rows; ++row) {
      for (size_t tap = 0; tap < fold.taps; tap += part.taps) {
        part.taps = std::min(fold.taps - tap, kMostFloatTaps);
        FoldPlaces(part, in + at + row * fold.tap_row_step + tap * fold.tap_step, 1,
                   reinterpret_cast<std::byte*>(sums));
        for (size_t i = 0; i < kWidestStrip; ++i) totals[i] += sums[i];
      }
    }
    for (size_t i = 0; i < part.run_bytes / sizeof(float); ++i) {
      Store(out + at + i * sizeof(float), static_cast<float>(totals[i] / fold.divisor));
    }
  }
}

}  // namespace

void FoldPlaces(const Fold& fold, const std::byte* in, size_t places, std::byte* out) {
  if (fold.op == Fold::kSum && fold.taps * fold.tap_rows > kMostFloatTaps) {
    for (size_t i = 0; i < places; ++i) {
      SumInParts(fold, in + i * fold.place_step, out + i * fold.run_bytes);
    }
    return;
  }
  const Strips& strips = kStrips[fold.op];
  const size_t run = fold.run_bytes;
  const int kind = run >= 4 * sizeof(VecF32) ? 2 : run >= 2 * sizeof(VecF32) ? 1 : 0;
  const size_t width = std::min(sizeof(VecF32) << kind, run);
  // The last strip moves back to end with the run, and computes some results a second time.
  for (size_t done = 0; done < run; done += width) {
    const size_t at = std::min(done, run - width);
    strips.by_width[kind](fold, in + at, places, out + at, strips.identity);
  }
}

}  // namespace flatrun::simd::FLATRUN_ISA
