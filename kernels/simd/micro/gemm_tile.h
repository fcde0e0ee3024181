#pragma once

#include <algorithm>
#include <type_traits>

#include "kernels/simd/micro/gemm.h"
#include "kernels/simd/micro/tile.h"

namespace flatrun::simd {

FLATRUN_INLINE const std::byte* RowStart(const GemmArgs& args, int row) {
  return args.a + (args.row_offsets != nullptr ? args.row_offsets[row] : row * args.a_stride);
}

// Calls step(0), step(1), ... `count` times in all, and advance(n) after each n of them. Constant
// offsets spare the pointers three moves in four. The tests between the steps also keep compilers
// from gathering the loads at the top, where they would push sums out of registers.
template <int kUnroll, typename Step, typename Advance>
FLATRUN_INLINE void ForSteps(int count, Step step, Advance advance) {
  while (true) {
    FLATRUN_UNROLL for (int i = 0; i < kUnroll; ++i) {
      step(i);
      if (count == i + 1) return;
    }
    count -= kUnroll;
    advance(kUnroll);
  }
}

template <Arithmetic kArithmetic, int kRows, int kVectors>
class GemmKernel {
 public:
  [[gnu::noinline]] static void Run(const GemmArgs& args, const PanelRun& panels, int first_row,
                                    int end_row) {
    const size_t segment_bytes = args.steps * kStepBytes;
    const size_t element_size = args.finish.element_size();
    const std::byte* weights = panels.weights;
    for (int panel = 0; panel < panels.count; ++panel) {
      const int column =
          std::max(std::min(panels.column + panel * kWidth, args.columns - kWidth), 0);
      std::byte* const out = args.out + column * element_size;
      // The last tile is moved back too, and computes some rows again.
      for (int row = first_row;; row = std::min(row + kRows, end_row - kRows)) {
        Tile<kRows, kVectors, Sum> sums{};
        if constexpr (kIsFloat) {
          if (args.bias != nullptr) {
            sums.template ForEachWith<F32x4>(args.bias + column, [](Sum& x, F32x4 b) { x = b; });
          }
        }
        AddProducts(args, row, weights, segment_bytes, sums);
        if constexpr (kIsFloat) {
          Store(args, row, column, sums, out + row * args.out_stride);
        } else {
          Tile<kRows, kVectors> reals;
          ToReals(args, row, column, sums, reals);
          Store(args, row, column, reals, out + row * args.out_stride);
        }
        if (row + kRows == end_row) break;
      }
      weights += segment_bytes * args.segments.size();
    }
  }

 private:
  static constexpr bool kIsFloat = kArithmetic == Arithmetic::kFloat;
  static constexpr int kWidth = kVectors * kLanes;
  static constexpr size_t kVectorBytes = size_t{kLanes} * WeightBytesPerStep(kArithmetic);
  static constexpr size_t kStepBytes = kVectors * kVectorBytes;
  using Sum = std::conditional_t<kIsFloat, F32x4, I32x4>;

  FLATRUN_INLINE static Sum LoadWeights(const std::byte* from) {
    if constexpr (kArithmetic == Arithmetic::kPairs) {
      return As<Sum>(LoadWidened<I16x8>(reinterpret_cast<const int8_t*>(from)));
    } else {
      return Load<Sum>(from);
    }
  }

  FLATRUN_INLINE static Sum MultiplyAdd(Sum a, Sum weights, Sum sum) {
    if constexpr (kIsFloat) {
      return MulAdd(a, weights, sum);
    } else if constexpr (kArithmetic == Arithmetic::kQuads) {
      return DotQuads(As<I8x16>(weights), As<U8x16>(a), sum);
    } else {
      return sum + DotPairs(As<I16x8>(a), As<I16x8>(weights));
    }
  }

  FLATRUN_INLINE static void AddProducts(const GemmArgs& args, int row, const std::byte* weights,
                                         size_t segment_bytes, Tile<kRows, kVectors, Sum>& sums) {
    const std::byte* starts[kRows];
    FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) starts[r] = RowStart(args, row + r);
    const int32_t* segment = args.segments.data();
    const int32_t* const end = segment + args.segments.size();
    do {
      const std::byte* a[kRows];
      FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) a[r] = starts[r] + *segment;
      const std::byte* w = weights;
      const auto step = [&](int i) {
        Sum columns[kVectors];
        FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
          columns[v] = LoadWeights(w + i * kStepBytes + v * kVectorBytes);
        }
        FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) {
          const Sum x = LoadSplat<Sum>(a[r] + i * 4);
          FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
            sums.at[r][v] = MultiplyAdd(x, columns[v], sums.at[r][v]);
          }
        }
      };
      ForSteps<(kRows > 1 ? 4 : 1)>(args.steps, step, [&](int steps) {
        w += steps * kStepBytes;
        FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) a[r] += steps * 4;
      });
      weights += segment_bytes;
    } while (++segment != end);
  }

  FLATRUN_INLINE static void ToReals(const GemmArgs& args, int row, int column,
                                     Tile<kRows, kVectors, Sum>& sums,
                                     Tile<kRows, kVectors>& reals) {
    const auto terms = [&](int r) { return args.row_terms + (row + r) * args.row_terms_stride; };
    if (kArithmetic == Arithmetic::kQuads && args.row_terms != nullptr) {
      sums.ForEach([&](I32x4& sum, int r, int c) {
        sum += LoadSplat<I32x4>(terms(r) + offsetof(RowTerms, term)) *
               Load<I32x4>(args.column_terms + column + c);
      });
    }
    reals.ForEach([&](F32x4& x, int r, int c) { x = ToFloat(sums.at[r][c / kLanes]); });
    if (args.row_terms != nullptr) {
      reals.ForEach([&](F32x4& x, int r, int) { x *= LoadSplat(terms(r)); });
    }
    FLATRUN_UNROLL for (int v = 0; v < kVectors; ++v) {
      const F32x4 scale = Load(args.scales + column + v * kLanes);
      const F32x4 bias = Load(args.bias + column + v * kLanes);
      FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) {
        reals.at[r][v] = MulAdd(reals.at[r][v], scale, bias);
      }
    }
  }

  FLATRUN_INLINE static void Store(const GemmArgs& args, int row, int column,
                                   Tile<kRows, kVectors>& tile, std::byte* out) {
    AddResidual(tile, args.residual, row, column);
    if constexpr (kVectors > 1) {
      FinishTile(tile, args.finish, column, out, args.out_stride);
    } else {
      F32x4 narrow[kRows];
      const bool is_narrow = args.columns < kLanes;
      FinishTile(tile, args.finish, column, is_narrow ? reinterpret_cast<std::byte*>(narrow) : out,
                 is_narrow ? sizeof(F32x4) : args.out_stride);
      if (is_narrow) {
        CopyNarrowRows(narrow, kRows, args.columns * args.finish.element_size(), out,
                       args.out_stride);
      }
    }
  }
};

// 3 x 12 and 4 x 8 are the largest tiles that leave V8 a register to spare.
template <Arithmetic kArithmetic>
void MultiplyPanelsAs(const GemmArgs& args, const PanelRun& panels, int first_row, int end_row) {
  const int rows = end_row - first_row;
  auto run = GemmKernel<kArithmetic, 1, 8>::Run;
  if (panels.vectors == 3) {
    run = rows >= 3 ? GemmKernel<kArithmetic, 3, 3>::Run : GemmKernel<kArithmetic, 1, 3>::Run;
  } else if (panels.vectors == 2) {
    run = rows >= 4 ? GemmKernel<kArithmetic, 4, 2>::Run : GemmKernel<kArithmetic, 1, 2>::Run;
  } else if (panels.vectors == 1) {
    run = rows >= 4 ? GemmKernel<kArithmetic, 4, 1>::Run : GemmKernel<kArithmetic, 1, 1>::Run;
  }
  run(args, panels, first_row, end_row);
}

}  // namespace flatrun::simd
