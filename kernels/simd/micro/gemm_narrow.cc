#include "kernels/simd/micro/gemm_narrow.h"

#include "kernels/simd/micro/gemm_tile.h"
#include "kernels/simd/micro/narrow.h"

namespace flatrun::simd {
namespace {

using enum Arithmetic;
using enum Storage;

// What a row's sums are, when they come out of a kernel.
enum class Sums : uint8_t { kReals, kIntegers, kOverBlocks };

// The sums go through memory, so that all kernels share this code. A long row makes up for that.
template <int kVectors>
struct Finisher {
  FLATRUN_KERNEL static void Run(const GemmArgs& args, Sums kind, const F32x4* sums, int count,
                                 int row, int column) {
    const bool has_terms = args.arithmetic == kDotInt8;
    for (; count > 0; --count, sums += kVectors, column += kVectors * kLanes) {
      auto reals = Load<Tile<1, kVectors>>(sums);
      if (kind == Sums::kIntegers) {
        auto integers = As<Tile<1, kVectors, I32x4>>(reals);
        ToReals(args, has_terms, row, column, integers, reals);
      } else if (kVectors == 2 && kind == Sums::kOverBlocks) {
        ToReals(args, has_terms, row, column, reals, reals);
      }
      StoreTile(args, row, column, reals,
                args.out + row * args.out_stride + column * args.finish.element_size());
    }
  }
};

// kRows rows times kPanels neighbouring panels of kVectors.
template <Arithmetic kArithmetic, Storage kStorage, int kRows, int kPanels, int kVectors>
class NarrowKernel {
 public:
  // The panels from `first` on, for one row.
  FLATRUN_KERNEL static void Run(const GemmArgs& __restrict args, const PanelRun& __restrict panels,
                                 int first, int row) {
    const int column = panels.column + first * kVectors * kLanes;
    Cursor at = Start(args, panels, first, row);
    Tile<1, kWidth, Sum> sums{};
    if constexpr (kArithmetic == kFloat) {
      FLATRUN_UNROLL for (int v = 0; v < kWidth; ++v) sums.at[0][v] =
          Load(args.bias + column + v * kLanes);
    }
    AddProducts(at, args.steps, sums);
    const auto stored = As<Tile<1, kWidth>>(sums);
    Finisher<kVectors>::Run(args, kArithmetic == kFloat ? Sums::kReals : Sums::kIntegers,
                            stored.at[0], kPanels, row, column);
  }

  static void RunBlocks(const GemmArgs& args, const PanelRun& panels, int first, int row) {
    Tile<kRows, kWidth> totals{};
    AddBlocks(args, panels, first, row, totals);
    for (int r = 0; r < kRows; ++r) {
      Finisher<kVectors>::Run(args, Sums::kOverBlocks, totals.at[r], kPanels, row + r,
                              panels.column + first * kVectors * kLanes);
    }
  }

 private:
  using Sum = SumsOf<kArithmetic>;
  static constexpr int kWidth = kPanels * kVectors;
  // The steps that one load of weights has, and its size.
  static constexpr int kSteps = IsInteger(kStorage) ? 2 : 1;
  static constexpr size_t kLoadBytes = sizeof(Sum) / (kStorage == kFloat16 ? 2 : 1);

  struct Cursor {
    const std::byte *rows[kRows], *weights[kPanels];
  };

  FLATRUN_INLINE static Cursor Start(const GemmArgs& args, const PanelRun& panels, int first,
                                     int row) {
    Cursor at;
    FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) at.rows[r] = RowStart(args, row + r);
    FLATRUN_UNROLL for (int p = 0; p < kPanels; ++p) {
      at.weights[p] = panels.weights + (first + p) * panels.panel_bytes;
    }
    return at;
  }

  // Not inlined, so that the totals stay in memory and leave the registers to the sums.
  FLATRUN_KERNEL static void AddBlocks(const GemmArgs& args, const PanelRun& panels, int first,
                                       int row, Tile<kRows, kWidth>& totals) {
    Cursor at = Start(args, panels, first, row);
    const int block_steps = args.block_steps, scale_stride = panels.count * kVectors * kLanes;
    const float* scales = panels.block_scales + first * kVectors * kLanes;
    for (int left = args.steps; left > 0; left -= block_steps, scales += scale_stride) {
      Tile<kRows, kWidth, Sum> sums{};
      AddProducts(at, block_steps, sums);
      FLATRUN_UNROLL for (int i = 0; i < kRows * kWidth; ++i) {
        const int r = i / kWidth, v = i % kWidth;
        totals.at[r][v] =
            MulAdd(ToFloat(sums.at[r][v]), Load(scales + v * kLanes), totals.at[r][v]);
      }
    }
  }

  FLATRUN_INLINE static Sum LoadWeights(const std::byte* from, int step, I32x4 high_bits) {
    if constexpr (kStorage == kFloat16) {
      // In a float's places, a half's bits stand for 2^-112 of its value.
      const I32x4 bits = LoadWidened<I32x4>(reinterpret_cast<const int16_t*>(from)) << 13;
      return As<F32x4>(bits & kTileConstants.half_bits) * kTileConstants.half_scale;
    } else if constexpr (kStorage == kInt8) {
      return As<Sum>(Int16Part(Load<I32x4>(from), step));
    } else if constexpr (kStorage == kInt4) {
      return Int8Part<kInt4>(Load<I32x4>(from), step, high_bits);
    } else {
      return Load<Sum>(from);
    }
  }

  FLATRUN_INLINE static void AddProducts(Cursor& at, int steps, Tile<kRows, kWidth, Sum>& sums) {
    const I32x4 high_bits = kTileConstants.high_bits[0];
    do {
      FLATRUN_UNROLL for (int v = 0; v < kWidth; ++v) {
        const std::byte* from = at.weights[v / kVectors] + v % kVectors * kLoadBytes;
        FLATRUN_UNROLL for (int step = 0; step < kSteps; ++step) {
          const Sum weights = LoadWeights(from, step, high_bits);
          FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) {
            sums.at[r][v] = MultiplyAdd<kArithmetic>(LoadSplat<Sum>(at.rows[r] + 4 * step), weights,
                                                     sums.at[r][v]);
          }
        }
      }
      FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) at.rows[r] += 4 * kSteps;
      FLATRUN_UNROLL for (int p = 0; p < kPanels; ++p) at.weights[p] += kVectors * kLoadBytes;
    } while ((steps -= kSteps) > 0);
  }
};

using Kernel = void (*)(const GemmArgs& args, const PanelRun& panels, int first_panel,
                        int first_row);

template <Arithmetic kArithmetic, Storage kStorage>
Kernel ForOneRow(int vectors) {
  return vectors == 2 ? NarrowKernel<kArithmetic, kStorage, 1, PanelsForOneRow(2), 2>::Run
                      : NarrowKernel<kArithmetic, kStorage, 1, PanelsForOneRow(3), 3>::Run;
}

// Null if there is none.
Kernel RowKernelFor(Arithmetic arithmetic, const PanelRun& panels) {
  const Storage storage = panels.storage;
  const int vectors = panels.vectors;
  if constexpr (kMayHaveInt8Dot) {
    if (arithmetic == kDotInt8 && storage == kInt4) {
      return panels.has_blocks ? NarrowKernel<kDotInt8, kInt4, 1, PanelsForOneRow(2), 2>::RunBlocks
                               : ForOneRow<kDotInt8, kInt4>(vectors);
    }
    if (arithmetic == kDotInt8 && storage == kAsRead && !panels.has_blocks) {
      return ForOneRow<kDotInt8, kAsRead>(vectors);
    }
  }
  if (panels.has_blocks) return nullptr;
  if (arithmetic == kFloat && storage == kAsRead) return ForOneRow<kFloat, kAsRead>(vectors);
  if (arithmetic == kFloat && storage == kFloat16) return ForOneRow<kFloat, kFloat16>(vectors);
  if (arithmetic == kDotInt16 && storage == kInt8) return ForOneRow<kDotInt16, kInt8>(vectors);
  return nullptr;
}

template <Arithmetic kArithmetic>
Kernel ForBlocks(bool is_tall) {
  return is_tall ? NarrowKernel<kArithmetic, kAsRead, 4, 1, 2>::RunBlocks
                 : NarrowKernel<kArithmetic, kAsRead, 1, 1, 2>::RunBlocks;
}

}  // namespace

bool HasRowKernel(const GemmArgs& args, const PanelRun& panels) {
  return panels.vectors > 1 && panels.count >= PanelsForOneRow(panels.vectors) &&
         args.segments.size() == 1 && (!IsInteger(panels.storage) || args.steps % 2 == 0) &&
         RowKernelFor(args.arithmetic, panels) != nullptr;
}

void MultiplyRow(const GemmArgs& args, const PanelRun& panels, int row) {
  const Kernel kernel = RowKernelFor(args.arithmetic, panels);
  const int together = PanelsForOneRow(panels.vectors);
  // The last ones are moved back, and compute some columns again.
  for (int first = 0; first < panels.count; first += together) {
    kernel(args, panels, std::min(first, panels.count - together), row);
  }
}

void MultiplyBlocks(const GemmArgs& args, const PanelRun& panels, int first_row, int end_row) {
  const int height = end_row - first_row >= 4 ? 4 : 1;
  Kernel kernel = ForBlocks<kDotInt16>(height > 1);
  if constexpr (kMayHaveInt8Dot) {
    if (args.arithmetic == kDotInt8) kernel = ForBlocks<kDotInt8>(height > 1);
  }
  for (int row = first_row; row < end_row; row += height) {
    for (int panel = 0; panel < panels.count; ++panel) {
      kernel(args, panels, panel, std::min(row, end_row - height));
    }
  }
}

}  // namespace flatrun::simd
