#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "kernels/simd/micro/gemm.h"
#include "kernels/simd/micro/tile.h"

namespace flatrun::simd::FLATRUN_ISA {

template <Arithmetic kArithmetic>
using SumsOf = std::conditional_t<kArithmetic == Arithmetic::kFloat, VecF32, VecI32>;

template <Arithmetic kArithmetic, typename Sum>
FLATRUN_INLINE Sum MultiplyAdd(Sum a, Sum weights, Sum sum) {
  if constexpr (kArithmetic == Arithmetic::kFloat) {
    return MulAdd(a, weights, sum);
  } else if constexpr (kArithmetic == Arithmetic::kDotInt8) {
    return DotInt8(As<VecI8>(weights), As<VecU8>(a), sum);
  } else {
    return sum + DotInt16(As<VecI16>(a), As<VecI16>(weights));
  }
}

// Adds the residual to a tile of reals, and finishes it. `out` is where its first element belongs.
template <int kRows, int kVectors>
FLATRUN_INLINE void StoreTile(const GemmArgs& args, int row, int column,
                              Tile<kRows, kVectors>& tile, std::byte* out) {
  if (const auto [data, columns] = args.residual; data != nullptr) {
    AddResidual(tile, reinterpret_cast<const std::byte*>(data + row * columns + column),
                columns * sizeof(float), columns - column);
  }
  if constexpr (kVectors > 1) {
    const int last_lanes = std::min(args.columns - column - (kVectors - 1) * kLanes, kLanes);
    FinishTile(tile, args.finish, column, out, args.out_stride, last_lanes);
  } else {
    FinishNarrowTile(tile, args.finish, column, args.columns, out, args.out_stride);
  }
}

// Turns integer sums into reals. Sums over blocks have had their blocks' scales, and are floats.
template <int kRows, int kVectors, typename Sum>
FLATRUN_INLINE void ToReals(const GemmArgs& args, bool has_terms, int row, int column,
                            Tile<kRows, kVectors, Sum>& sums, Tile<kRows, kVectors>& reals) {
  const auto terms = [&](int r) { return args.row_terms + (row + r) * args.row_terms_stride; };
  if (has_terms && args.row_terms != nullptr) {
    sums.ForEach([&](Sum& sum, int r, int c) {
      sum += __builtin_convertvector(LoadSplat<VecI32>(terms(r) + offsetof(RowTerms, term)), Sum) *
             Load<Sum>(static_cast<const int32_t*>(args.column_terms) + column + c);
    });
  }
  reals.ForEach([&](VecF32& x, int r, int c) {
    x = __builtin_convertvector(sums.at[r][c / kLanes], VecF32);
  });
  if (args.row_terms != nullptr) {
    reals.ForEach([&](VecF32& x, int r, int) { x *= LoadSplat(terms(r)); });
  }
  FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
    const VecF32 scale = Load(args.scales + column + v * kLanes);
    const VecF32 bias = Load(args.bias + column + v * kLanes);
    FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) {
      reals.at[r][v] = MulAdd(reals.at[r][v], scale, bias);
    }
  }
}

FLATRUN_INLINE const std::byte* RowStart(const GemmArgs& args, int row) {
  return args.a + (args.row_offsets != nullptr ? args.row_offsets[row] : row * args.a_stride);
}

// Calls step(0), step(1), ... `count` times in all, with advance() and a fresh start after each
// kUnroll but the last. Constant offsets spare the pointers most of their moves. The tests between
// the steps also keep compilers from gathering the loads, which would push sums out of registers.
template <int kUnroll, typename Step, typename Advance>
FLATRUN_INLINE void ForSteps(int count, Step step, Advance advance) {
  while (true) {
    FLATRUN_UNROLL for (int i = 0; i < kUnroll; ++i) {
      step(i);
      if (count == i + 1) return;
    }
    count -= kUnroll;
    advance();
  }
}

// Many layers have only 16 or 24 steps, so what happens between two tiles counts: the rows are
// found once for all panels, and the weights are read straight through. The commonest tiles
// have a second kernel for rows in one piece, since the loop over segments costs them spills.
template <Arithmetic kArithmetic, int kRows, int kVectors, bool kIsOneSegment = false>
class GemmKernel {
 public:
  FLATRUN_KERNEL static void Run(const GemmArgs& __restrict args, const PanelRun& __restrict panels,
                                 int first_row, int end_row) {
    const size_t element_size = args.finish.element_size();
    const int first_column = panels.column, end_column = first_column + panels.count * kWidth;
    Ahead ahead(panels, end_row - first_row);
    // The last tile is moved back, and computes some rows again.
    for (int row = first_row;; row = std::min(row + kRows, end_row - kRows)) {
      Rows starts;
      FindRows(args, row, starts);
      const std::byte* weights = panels.weights;
      std::byte* out = args.out + row * args.out_stride + first_column * element_size;
      int column = first_column;
      do {
        Tile<kRows, kVectors, Sum> sums{};
        if constexpr (kIsFloat) {
          sums.template ForEachWith<VecF32>(args.bias + column, [](Sum& x, VecF32 b) { x = b; });
          AddProducts(args, starts, weights, ahead, sums);
          StoreTile(args, row, column, sums, out);
        } else {
          AddProducts(args, starts, weights, ahead, sums);
          Tile<kRows, kVectors> reals;
          ToReals(args, kArithmetic == Arithmetic::kDotInt8, row, column, sums, reals);
          StoreTile(args, row, column, reals, out);
        }
        out += kWidth * element_size;
        column += kWidth;
      } while (column != end_column);
      if (row + kRows == end_row) return;
    }
  }

 private:
  static constexpr bool kIsFloat = kArithmetic == Arithmetic::kFloat;
  static constexpr int kWidth = kVectors * kLanes;
  static constexpr int kUnroll = kIsOneSegment ? 8 : kRows > 1 ? 4 : 1;
  static constexpr size_t kStepBytes = kVectors * sizeof(VecF32);
  using Sum = SumsOf<kArithmetic>;
  using Rows = std::array<const std::byte*, kRows>;

  FLATRUN_INLINE static void FindRows(const GemmArgs& args, int row, Rows& starts) {
    if (args.row_offsets != nullptr) {
      const int32_t* offsets = args.row_offsets + row;
      FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) starts[r] = args.a + offsets[r];
    } else {
      starts[0] = args.a + row * args.a_stride;
      FLATRUN_UNROLL for (int r = 1; r < kRows; ++r) starts[r] = starts[r - 1] + args.a_stride;
    }
  }

  // While the rows meet some panels, the next ones are fetched, a little at each step.
  struct Ahead {
    FLATRUN_INLINE Ahead(const PanelRun& panels, int rows)
        : at(panels.next), step(kStepBytes * kRows / rows) {}

    const std::byte* at;
    size_t step;
  };

  // Leaves `w` at the next panel.
  FLATRUN_INLINE static void AddProducts(const GemmArgs& args, Rows a, const std::byte*& w,
                                         Ahead& ahead, Tile<kRows, kVectors, Sum>& sums) {
    const auto step = [&](int i, ptrdiff_t offset = 0) {
      Sum columns[kVectors];
      FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
        columns[v] = Load<Sum>(w + i * kStepBytes + v * sizeof(Sum));
      }
      FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) {
        const Sum x = LoadSplat<Sum>(a[r] + offset + i * 4);
        FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
          sums.at[r][v] = MultiplyAdd<kArithmetic>(x, columns[v], sums.at[r][v]);
        }
      }
    };
    if constexpr (kRegisters > 15) {
      // These machines add an index to an address for nothing, and one serves all the rows.
      for (const ptrdiff_t segment : args.segments) {
        const ptrdiff_t end = segment + ptrdiff_t{4} * args.steps;
        ptrdiff_t offset = segment;
        do {
          step(0, offset);
          w += kStepBytes;
          if (kRows == 1 || kVectors == 1) continue;
          __builtin_prefetch(ahead.at, /*rw=*/0, /*locality=*/2);
          ahead.at += ahead.step;
        } while ((offset += 4) != end);
      }
      return;
    }
    const auto move_rows = [&](ptrdiff_t bytes) {
      FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) a[r] += bytes;
    };
    const int steps = args.steps, last_steps = (steps - 1) % kUnroll + 1;
    const int32_t* segment = args.segments.data();
    while (true) {
      ForSteps<kUnroll>(steps, step, [&] {
        w += kUnroll * kStepBytes;
        move_rows(kUnroll * 4);
      });
      w += last_steps * kStepBytes;
      if (kIsOneSegment || segment == &args.segments.back()) [[likely]]
        return;
      move_rows(segment[1] - segment[0] - (steps - last_steps) * 4);
      ++segment;
    }
  }
};

// The highest tile that `rows` fill, for panels of so many vectors.
template <Arithmetic kArithmetic>
auto ChooseTile(int rows, int vectors, bool is_one_segment) {
  constexpr int kBestRows = kHasWideTile ? 3 : 4, kBestVectors = kHasWideTile ? 3 : 2;
  if (is_one_segment && rows >= kBestRows && vectors == kBestVectors) {
    return GemmKernel<kArithmetic, kBestRows, kBestVectors, true>::Run;
  }
  switch (vectors) {
    case 1:
      return rows >= 4 ? GemmKernel<kArithmetic, 4, 1>::Run : GemmKernel<kArithmetic, 1, 1>::Run;
    case 2:
      return rows >= 4 ? GemmKernel<kArithmetic, 4, 2>::Run : GemmKernel<kArithmetic, 1, 2>::Run;
    default:
      return rows >= 3 ? GemmKernel<kArithmetic, 3, 3>::Run : GemmKernel<kArithmetic, 1, 3>::Run;
  }
}

// How many of the last rows the tiles of 6 rows leave to one or two of 4, so that at most
// one row is computed twice.
constexpr int RowsAfterTallTiles(int rows) {
  const int low_rows = std::array{0, 7, 8, 4, 4, 0}[rows % 6];
  return rows >= 6 && rows - low_rows >= 5 ? low_rows : rows;
}

// With 15 registers, few tiles fit, and each costs a download.
template <Arithmetic kArithmetic>
void MultiplyInFewTiles(const GemmArgs& args, const PanelRun& panels, int first_row, int end_row) {
  const int rows = end_row - first_row;
  const bool is_one_segment = args.segments.size() == 1;
  int low_rows = rows;
  if constexpr (kHasTallTile && kArithmetic == Arithmetic::kFloat) {
    if (panels.vectors == 2) low_rows = RowsAfterTallTiles(rows);
    const auto tall = is_one_segment ? GemmKernel<kArithmetic, 6, 2, true>::Run
                                     : GemmKernel<kArithmetic, 6, 2>::Run;
    if (low_rows < rows) tall(args, panels, first_row, first_row + std::max(rows - low_rows, 6));
  }
  if (low_rows == 0) return;
  ChooseTile<kArithmetic>(low_rows, panels.vectors, is_one_segment)(args, panels,
                                                                    end_row - low_rows, end_row);
}

// With more, each width has a tile as tall as fits, or as one vector needs to hide the latency.
template <Arithmetic kArithmetic, int kVectors>
void MultiplyInTallTiles(const GemmArgs& args, const PanelRun& panels, int first_row, int end_row) {
  constexpr int kTall = kVectors == 1 ? 8 : 7 * kVectors < kRegisters ? 6 : 4;
  const int rows = end_row - first_row;
  if (rows < 4) return GemmKernel<kArithmetic, 1, kVectors>::Run(args, panels, first_row, end_row);
  const int low_rows = kTall == 6 ? RowsAfterTallTiles(rows) : rows < kTall ? rows : 0;
  if (low_rows < rows) {
    GemmKernel<kArithmetic, kTall, kVectors>::Run(args, panels, first_row,
                                                  first_row + std::max(rows - low_rows, kTall));
  }
  if (low_rows > 0)
    GemmKernel<kArithmetic, 4, kVectors>::Run(args, panels, end_row - low_rows, end_row);
}

template <Arithmetic kArithmetic>
void MultiplyPanelsAs(const GemmArgs& args, const PanelRun& panels, int first_row, int end_row) {
  if constexpr (kRegisters == 15) {
    MultiplyInFewTiles<kArithmetic>(args, panels, first_row, end_row);
  } else {
    constexpr std::array kByWidth = {
        MultiplyInTallTiles<kArithmetic, 1>, MultiplyInTallTiles<kArithmetic, 2>,
        MultiplyInTallTiles<kArithmetic, 3>, MultiplyInTallTiles<kArithmetic, kWidestPanel>};
    kByWidth[panels.vectors - 1](args, panels, first_row, end_row);
  }
}

}  // namespace flatrun::simd::FLATRUN_ISA
