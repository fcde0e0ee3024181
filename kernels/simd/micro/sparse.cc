#include "kernels/simd/micro/sparse.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/allocator.h"
#include "kernels/simd/micro/pack.h"
#include "kernels/simd/micro/tile.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

constexpr int kMostStripRows = MostStripRows(kLanes);

// sums[column] = (its bias, or without `bias` itself) + the strip's steps times its weights.
// Leaves `matrix` at the next block.
template <int kVectors>
void AddBlock(const VecF32* strip, SparseMatrix& matrix, const float* bias, int columns,
              VecF32* sums) {
  const NonZero* entry = matrix.entries;
  const uint8_t* const counts = matrix.counts;
  for (int column = 0; column < columns; ++column, sums += kVectors) {
    Tile<1, kVectors> tile;
    if (bias != nullptr) {
      tile.ForEach([first = LoadSplat(bias + column)](VecF32& x, int, int) { x = first; });
    } else {
      tile.ForEach([&](VecF32& x, int, int c) { x = sums[c / kLanes]; });
    }
    for (const NonZero* const end = entry + counts[column]; entry != end; ++entry) {
      const VecF32* step = strip + entry->step * kVectors;
      const VecF32 weight = LoadSplat(&entry->weight);
      tile.ForEach([&](VecF32& x, int, int c) { x = MulAdd(step[c / kLanes], weight, x); });
    }
    tile.ForEach([&](VecF32& x, int, int c) { sums[c / kLanes] = x; });
  }
  matrix = {counts + columns, entry};
}

constexpr auto kAddBlock = []<int... kIndices>(std::integer_sequence<int, kIndices...>) {
  return std::array{AddBlock<kIndices + 1>...};
}(std::make_integer_sequence<int, kMostStripRows / kLanes>{});

// It is not if any of the numbers is not.
FLATRUN_INLINE bool SumIsFinite(const VecF32* vectors, int count) {
  Tile<1, 8> sums{};
  for (; count >= 8; count -= 8, vectors += 8) {
    sums.ForEach([&](VecF32& sum, int, int c) { sum += vectors[c / kLanes]; });
  }
  VecF32 total{};
  sums.ForEach([&](VecF32& sum, int, int) { total += sum; });
  for (int i = 0; i < count; ++i) total += vectors[i];
  return SumOfLanes(total) * 0 == 0;
}

// A zero weight times an infinity or a NaN is NaN. This makes NaN of each sum that skipped such a
// product. `matrix` is at the strip's block.
[[gnu::noinline]] void AddSkippedNaNs(const VecF32* strip, int steps, int vectors,
                                      SparseMatrix matrix, int columns, VecF32* sums) {
  const auto poison = [&](int step, int v) { return strip[step * vectors + v] * 0 != 0; };
  for (int v = 0; v < vectors; ++v) {
    VecI32 in_rows{};
    for (int step = 0; step < steps; ++step) in_rows += poison(step, v);
    const NonZero* entry = matrix.entries;
    for (int column = 0; column < columns; ++column) {
      VecI32 met{};
      for (int i = 0; i < matrix.counts[column]; ++i) met += poison(entry++->step, v);
      VecF32& sum = sums[column * vectors + v];
      sum = met == in_rows ? sum : Splat(__builtin_nanf(""));
    }
  }
}

// Finishes the four rows from `row` on, whose sums for one column are `stride` floats from the
// next. With `apart` 0 they are one row four times.
[[gnu::noinline]] void StoreRows(const GemmArgs& __restrict args, const float* sums, size_t stride,
                                 int row, int apart) {
  const auto [residual, residual_columns] = args.residual;
  const size_t element_size = args.finish.element_size(), out_stride = apart * args.out_stride;
  std::byte* const out = args.out + row * args.out_stride;
  const int last = LastVectorOf(args.columns);
  for (int column = 0;; column = std::min(column + kLanes, last)) {
    Tile<kQuad, 1> tile;
    tile.ForEach([&](VecF32& x, int c, int) {
      x = JoinQuads([&](int lane) {
        const int own =
            kLanes == kQuad ? column + c : std::min(column + lane + c, args.columns - 1);
        return Load<QuadF32>(sums + own * stride);
      });
    });
    Transpose(tile.at[0][0], tile.at[1][0], tile.at[2][0], tile.at[3][0]);
    if (residual != nullptr) {
      AddResidual(tile,
                  reinterpret_cast<const std::byte*>(residual + row * residual_columns + column),
                  sizeof(float) * apart * residual_columns, residual_columns - column);
    }
    FinishQuads(tile, args.finish, column, args.columns, out + column * element_size, out_stride);
    if (column == last) return;
  }
}

}  // namespace

void MultiplySparse(const GemmArgs& args, const SparseMatrix& matrix, int rows,
                    std::byte* scratch) {
  auto* const sums = reinterpret_cast<float*>(scratch) + kStripSteps * kMostStripRows;
  for (int row = 0, count = 0; row < rows; row += count) {
    // Strips of about the same height, since a low one waits for its few sums.
    const int left = rows - row,
              even = RoundUp(DivideUp(left, DivideUp(left, kMostStripRows)), kLanes);
    count = left < kQuad ? 1 : std::min(even, left);
    const int vectors = DivideUp(count, kLanes);
    SparseMatrix rest = matrix;
    for (int step = 0; step < args.steps; step += kStripSteps) {
      const int steps = std::min(kStripSteps, args.steps - step);
      const auto* const strip = reinterpret_cast<const VecF32*>(scratch);
      const SparseMatrix block = rest;
      PackColumns(args.a + row * args.a_stride + step * sizeof(float), args.a_stride, count, steps,
                  vectors, scratch);
      kAddBlock[vectors - 1](strip, rest, step == 0 ? args.bias : nullptr, args.columns,
                             reinterpret_cast<VecF32*>(sums));
      if (!SumIsFinite(strip, steps * vectors)) {
        AddSkippedNaNs(strip, steps, vectors, block, args.columns, reinterpret_cast<VecF32*>(sums));
      }
    }
    for (int i = 0; i < count; i += kQuad) {
      const int first = std::max(std::min(i, count - kQuad), 0);
      StoreRows(args, sums + first, size_t{kLanes} * vectors, row + first, count > 1 ? 1 : 0);
    }
  }
}

}  // namespace flatrun::simd::FLATRUN_ISA
