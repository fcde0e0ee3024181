#include "kernels/simd/micro/gemm_narrow.h"

#include "kernels/simd/micro/gemm_tile.h"
#include "kernels/simd/micro/narrow.h"
#include "kernels/simd/micro/widen.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

using enum Arithmetic;
using enum Storage;

// The steps that one load of weights has.
constexpr int StepsInLoad(Arithmetic arithmetic, Storage storage) {
  return IsInteger(storage) ? 4 * WeightsPerByte(storage) / ElementsPerStep(arithmetic) : 1;
}

// One row is bound by memory, which delivers long streams best. Floats take several panels at once
// even so, since a column's sum is one chain of additions. Integers can be added in any order.
// Integers that become floats take so long to widen that three or four chains are enough.
constexpr int PanelsAtOnce(Arithmetic arithmetic, Storage storage, int vectors) {
  if (arithmetic != kFloat) return 1;
  return IsInteger(storage) ? (vectors == 2 ? 2 : 1) : PanelsForOneRow(vectors);
}

// What a row's sums are, when they come out of a kernel.
enum class Sums : uint8_t { kReals, kIntegers, kOverBlocks };

// The sums go through memory, so that all kernels share this code. A long row makes up for that.
template <int kVectors>
struct Finisher {
  // For `count` panels that are `apart` panels from one to the next.
  FLATRUN_KERNEL static void Run(const GemmArgs& args, Sums kind, const VecF32* sums, int count,
                                 int apart, int row, int column) {
    const bool has_terms = args.arithmetic == kDotInt8;
    for (; count > 0; --count, sums += kVectors, column += apart * kVectors * kLanes) {
      auto reals = Load<Tile<1, kVectors>>(sums);
      if (kind == Sums::kIntegers) {
        auto integers = As<Tile<1, kVectors, VecI32>>(reals);
        ToReals(args, has_terms, row, column, integers, reals);
      } else if (kVectors == 2 && kind == Sums::kOverBlocks) {
        ToReals(args, has_terms, row, column, reals, reals);
      }
      StoreTile(args, row, column, reals,
                args.out + row * args.out_stride + column * args.finish.element_size());
    }
  }
};

// The panels first, first + apart, first + 2 apart, ... of a run.
struct Picked {
  int first, apart;
  const float* block_scales = nullptr;  // Of the first.
};

// kRows rows times kPanels panels of kVectors.
template <Arithmetic kArithmetic, Storage kStorage, int kRows, int kPanels, int kVectors>
class NarrowKernel {
 public:
  // For one row.
  FLATRUN_KERNEL static void Run(const GemmArgs& __restrict args, const PanelRun& __restrict panels,
                                 const Picked& __restrict picked, int row) {
    const int column = panels.column + picked.first * kVectors * kLanes;
    Cursor at = Start(args, panels, picked, row);
    Tile<1, kWidth, Sum> sums{};
    if constexpr (kArithmetic == kFloat) {
      FLATRUN_UNROLL for (int v = 0; v < kWidth; ++v) {
        const int vector = v / kVectors * picked.apart * kVectors + v % kVectors;
        sums.at[0][v] = Load(args.bias + column + vector * kLanes);
        if constexpr (kWidensToFloat)
          at.scales[v] = Load(args.scales + column + vector * kLanes) * float{UnitOf(kStorage)};
      }
    }
    AddProducts(at, args.steps, sums);
    const auto stored = As<Tile<1, kWidth>>(sums);
    Finisher<kVectors>::Run(args, kArithmetic == kFloat ? Sums::kReals : Sums::kIntegers,
                            stored.at[0], kPanels, picked.apart, row, column);
  }

  // For one panel.
  static void RunBlocks(const GemmArgs& args, const PanelRun& panels, const Picked& picked,
                        int row) {
    Tile<kRows, kWidth> totals{};
    AddBlocks(args, panels, picked, row, totals);
    for (int r = 0; r < kRows; ++r) {
      Finisher<kVectors>::Run(args, Sums::kOverBlocks, totals.at[r], kPanels, picked.apart, row + r,
                              panels.column + picked.first * kVectors * kLanes);
    }
  }

 private:
  using Sum = SumsOf<kArithmetic>;
  static constexpr int kWidth = kPanels * kVectors;
  static constexpr bool kWidensToInt16 = kArithmetic == kDotInt16 && IsInteger(kStorage);
  static constexpr bool kWidensToFloat = kArithmetic == kFloat && IsInteger(kStorage);
  static constexpr int kSteps = StepsInLoad(kArithmetic, kStorage);
  static constexpr size_t kLoadBytes = sizeof(Sum) / (kStorage == kFloat16 ? 2 : 1);

  // An int8 dot product takes several cycles, so one row's steps take turns on two sets of sums.
  static constexpr bool kAlternates = kArithmetic == kDotInt8 && kRows == 1;

  struct Cursor {
    const std::byte *rows[kRows], *weights[kPanels];
    VecF32 scales[kWidth];  // Only if kWidensToFloat.
  };

  FLATRUN_INLINE static Cursor Start(const GemmArgs& args, const PanelRun& panels,
                                     const Picked& picked, int row) {
    Cursor at;
    FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) at.rows[r] = RowStart(args, row + r);
    FLATRUN_UNROLL for (int p = 0; p < kPanels; ++p) {
      at.weights[p] = panels.weights + (picked.first + p * picked.apart) * panels.panel_bytes;
    }
    return at;
  }

  // Those of several rows are volatile, to stay in memory and leave the registers to the sums.
  using Total = std::conditional_t<kRows == 1, VecF32, volatile VecF32>;

  FLATRUN_KERNEL static void AddBlocks(const GemmArgs& args, const PanelRun& panels,
                                       const Picked& picked, int row,
                                       Tile<kRows, kWidth>& __restrict totals) {
    constexpr int kPanelWidth = kVectors * kLanes;
    Cursor at = Start(args, panels, picked, row);
    const int block_steps = args.block_steps;
    const float* scales = picked.block_scales;
    for (int left = args.steps; left > 0; left -= block_steps, scales += kPanelWidth) {
      Tile<kRows, kWidth, Sum> sums{};
      AddProducts(at, block_steps, sums);
      FLATRUN_UNROLL for (int i = 0; i < kRows * kWidth; ++i) {
        const int r = i / kWidth, v = i % kWidth;
        const VecF32 scale = Load(scales + v * kLanes);
        Total& total = totals.at[r][v];
        total = MulAdd(ToFloat(sums.at[r][v]), scale, total);
      }
    }
  }

  // Shifts are the cheapest way to int16. They give the weights of a word in the order 0, 2, 1, 3,
  // or for int4 in the order 0, 2, 4, 6, 1, 3, 5, 7. So the row is read in that order too.
  FLATRUN_INLINE static Sum LoadRow(const std::byte* row, int step) {
    if constexpr (kWidensToInt16) {
      return Splat(EvenThenOdd(Load<QuadI32>(row))[step * 4 / kSteps]);
    } else {
      return LoadSplat<Sum>(row + 4 * step);
    }
  }

  FLATRUN_INLINE static Sum LoadWeights(const std::byte* from, int step, VecI32 high_bits,
                                        const VecF32& scales) {
    if constexpr (kStorage == kFloat16) {
      return LoadHalves(from);
    } else if constexpr (kWidensToFloat) {
      // Each weight is scaled, not the sum, so that a row has the same bits alone as among many.
      return ToFloat(WeightOfStep<kStorage>(Load<VecI32>(from), step)) * scales;
    } else if constexpr (kWidensToInt16) {
      constexpr int kBits = 16 / kSteps;
      return As<Sum>(Load<VecI16>(from) << (16 - kBits * (step + 1)) >> (16 - kBits));
    } else if constexpr (kStorage == kInt4) {
      return Int8Part<kInt4>(Load<VecI32>(from), step, high_bits);
    } else {
      return Load<Sum>(from);
    }
  }

  // The sums start at 0 if they are integers.
  FLATRUN_INLINE static void AddProducts(Cursor& at, int steps, Tile<kRows, kWidth, Sum>& sums) {
    const VecI32 high_bits = kTileConstants.high_bits[0];
    Tile<kRows, kWidth, Sum> odd_sums{};
    const auto add = [&](int load) FLATRUN_INLINE_LAMBDA {
      FLATRUN_UNROLL for (int v = 0; v < kWidth; ++v) {
        const std::byte* from =
            at.weights[v / kVectors] + (load * kVectors + v % kVectors) * kLoadBytes;
        FLATRUN_UNROLL for (int step = 0; step < kSteps; ++step) {
          const Sum weights = LoadWeights(from, step, high_bits, at.scales[v]);
          auto& to = kAlternates && (load * kSteps + step) % 2 == 1 ? odd_sums : sums;
          FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) {
            const Sum x = LoadRow(at.rows[r] + 4 * kSteps * load, step);
            to.at[r][v] = MultiplyAdd<kArithmetic>(x, weights, to.at[r][v]);
          }
        }
      }
    };
    const auto advance = [&](int loads) {
      FLATRUN_UNROLL for (int r = 0; r < kRows; ++r) at.rows[r] += 4 * kSteps * loads;
      FLATRUN_UNROLL for (int p = 0; p < kPanels; ++p) {
        at.weights[p] += kVectors * kLoadBytes * loads;
      }
    };
    constexpr int kUnroll = kArithmetic == kFloat ? 1 : kWidensToInt16 ? 2 : 4;
    const int loads = steps / kSteps;
    ForSteps<kUnroll>(loads, add, [&] { advance(kUnroll); });
    advance((loads - 1) % kUnroll + 1);
    if constexpr (kAlternates) {
      FLATRUN_UNROLL for (int v = 0; v < kWidth; ++v) sums.at[0][v] += odd_sums.at[0][v];
    }
    if constexpr (kWidensToInt16) sums.ForEach([](Sum& sum, int, int) { sum *= UnitOf(kStorage); });
  }
};

using Kernel = void (*)(const GemmArgs& args, const PanelRun& panels, const Picked& picked,
                        int first_row);

// With many registers, a kernel's panels are so wide that one alone is worth a kernel too.
constexpr bool kTakesSinglePanels = kRegisters > 15;

template <Arithmetic kArithmetic, Storage kStorage, int kVectors>
Kernel OfWidth(const PanelRun& panels) {
  constexpr int kPanels = PanelsAtOnce(kArithmetic, kStorage, kVectors);
  using Many = NarrowKernel<kArithmetic, kStorage, 1, kPanels, kVectors>;
  using One = std::conditional_t<kTakesSinglePanels,
                                 NarrowKernel<kArithmetic, kStorage, 1, 1, kVectors>, Many>;
  if (panels.blocks == nullptr) return panels.count >= kPanels ? Many::Run : One::Run;
  if constexpr (kArithmetic != kFloat && kStorage == kInt4 && kVectors == 2) return One::RunBlocks;
  return nullptr;
}

template <Arithmetic kArithmetic, Storage kStorage>
Kernel ForOneRow(const PanelRun& panels) {
  return panels.vectors == 2   ? OfWidth<kArithmetic, kStorage, 2>(panels)
         : panels.vectors == 3 ? OfWidth<kArithmetic, kStorage, 3>(panels)
                               : OfWidth<kArithmetic, kStorage, kWidestPanel>(panels);
}

// Null if there is none.
Kernel RowKernelFor(Arithmetic arithmetic, const PanelRun& panels) {
  const Storage storage = panels.storage;
  if constexpr (kMayHaveInt8Dot) {
    if (arithmetic == kDotInt8 && storage == kInt4) return ForOneRow<kDotInt8, kInt4>(panels);
    if (arithmetic == kDotInt8 && storage == kAsRead) return ForOneRow<kDotInt8, kAsRead>(panels);
  }
  if (arithmetic == kFloat && storage == kAsRead) return ForOneRow<kFloat, kAsRead>(panels);
  if (arithmetic == kFloat && storage == kFloat16) return ForOneRow<kFloat, kFloat16>(panels);
  if (arithmetic == kFloat && storage == kInt8) return ForOneRow<kFloat, kInt8>(panels);
  if (arithmetic == kFloat && storage == kInt4) return ForOneRow<kFloat, kInt4>(panels);
  if (arithmetic == kDotInt16 && storage == kInt8) return ForOneRow<kDotInt16, kInt8>(panels);
  if (arithmetic == kDotInt16 && storage == kInt4) return ForOneRow<kDotInt16, kInt4>(panels);
  return nullptr;
}

template <Arithmetic kArithmetic>
Kernel ForBlocks(bool is_tall) {
  return is_tall ? NarrowKernel<kArithmetic, kAsRead, 4, 1, 2>::RunBlocks
                 : NarrowKernel<kArithmetic, kAsRead, 1, 1, 2>::RunBlocks;
}

}  // namespace

bool HasRowKernel(const GemmArgs& args, const PanelRun& panels) {
  return panels.vectors > 1 &&
         (kTakesSinglePanels ||
          panels.count >= PanelsAtOnce(args.arithmetic, panels.storage, panels.vectors)) &&
         args.segments.size() == 1 && RowKernelFor(args.arithmetic, panels) != nullptr &&
         args.steps % StepsInLoad(args.arithmetic, panels.storage) == 0;
}

void MultiplyRow(const GemmArgs& args, const PanelRun& panels, int row) {
  const Kernel kernel = RowKernelFor(args.arithmetic, panels);
  const int most = PanelsAtOnce(args.arithmetic, panels.storage, panels.vectors);
  const int together = kTakesSinglePanels && panels.count < most ? 1 : most;
  // The run is cut into as many stretches as the kernel has panels, and each is one stream.
  const int stretch = panels.count / together;
  for (int turn = 0; turn * together < panels.count; ++turn) {
    if (kTakesSinglePanels && turn == stretch) {
      PanelRun rest = panels;
      rest.count -= stretch * together;
      rest.weights += stretch * together * panels.panel_bytes;
      rest.column += stretch * together * panels.vectors * kLanes;
      return MultiplyRow(args, rest, row);
    }
    // Otherwise what is left over is taken with its neighbours, whose columns are computed again.
    Picked picked = turn < stretch ? Picked{turn, stretch} : Picked{panels.count - together, 1};
    if (panels.blocks != nullptr) picked.block_scales = ReadBlockScales(panels, picked.first);
    kernel(args, panels, picked, row);
  }
}

void MultiplyBlocks(const GemmArgs& args, const PanelRun& panels, int first_row, int end_row) {
  const int height = end_row - first_row >= 4 ? 4 : 1;
  Kernel kernel = ForBlocks<kDotInt16>(height > 1);
  if constexpr (kMayHaveInt8Dot) {
    if (args.arithmetic == kDotInt8) kernel = ForBlocks<kDotInt8>(height > 1);
  }
  for (int panel = 0; panel < panels.count; ++panel) {
    const Picked picked = {panel, 1, ReadBlockScales(panels, panel)};
    for (int row = first_row; row < end_row; row += height) {
      kernel(args, panels, picked, std::min(row, end_row - height));
    }
  }
}

}  // namespace flatrun::simd::FLATRUN_ISA
