#include "kernels/simd/micro/gemm.h"

#include "kernels/simd/micro/gemm_narrow.h"
#include "kernels/simd/micro/gemm_tile.h"

namespace flatrun::simd::FLATRUN_ISA {

bool WidensInRegisters(const GemmArgs& args, const PanelRun& panels, int rows) {
  return rows < kFewRows && HasRowKernel(args, panels);
}

void MultiplyPanels(const GemmArgs& args, const PanelRun& panels, int first_row, int end_row) {
  if (WidensInRegisters(args, panels, end_row - first_row)) {
    for (int row = first_row; row < end_row; ++row) MultiplyRow(args, panels, row);
  } else if (panels.blocks != nullptr) {
    MultiplyBlocks(args, panels, first_row, end_row);
  } else if (args.arithmetic == Arithmetic::kFloat) {
    MultiplyPanelsAs<Arithmetic::kFloat>(args, panels, first_row, end_row);
  } else if (args.arithmetic == Arithmetic::kDotInt16) {
    MultiplyPanelsAs<Arithmetic::kDotInt16>(args, panels, first_row, end_row);
  } else if constexpr (kMayHaveInt8Dot) {
    MultiplyPanelsAs<Arithmetic::kDotInt8>(args, panels, first_row, end_row);
  }
}

void MultiplyByColumn(const GemmArgs& args, const float* weights, int first_row, int end_row) {
  constexpr int kUnroll = 8;
  const int whole = args.steps / kLanes, left = args.steps % kLanes;
  const VecI32 last_lanes = FirstLanes(left);
  const size_t element_size = args.finish.element_size();
  for (int row = first_row; row < end_row; row += kQuad) {
    const std::byte* starts[kQuad];
    FLATRUN_UNROLL for (int r = 0; r < kQuad; ++r) {
      starts[r] = RowStart(args, std::min(row + r, end_row - 1));
    }
    VecF32 sums[kQuad] = {};
    const float* segment_weights = weights;
    for (const int32_t segment : args.segments) {
      const VecF32* a[kQuad];
      FLATRUN_UNROLL for (int r = 0; r < kQuad; ++r) {
        a[r] = reinterpret_cast<const VecF32*>(starts[r] + segment);
      }
      if (left > 0) {
        const VecF32 w = Load(segment_weights + whole * kLanes);
        FLATRUN_UNROLL for (int r = 0; r < kQuad; ++r) {
          sums[r] = MulAdd(As<VecF32>(Load<VecI32>(a[r] + whole) & last_lanes), w, sums[r]);
        }
      }
      const float* w = segment_weights;
      const auto step = [&](int i) {
        const VecF32 column = Load(w + i * kLanes);
        FLATRUN_UNROLL for (int r = 0; r < kQuad; ++r) {
          sums[r] = MulAdd(Load(a[r] + i), column, sums[r]);
        }
      };
      const auto advance = [&] {
        w += kUnroll * kLanes;
        FLATRUN_UNROLL for (int r = 0; r < kQuad; ++r) a[r] += kUnroll;
      };
      if (kLanes == kQuad || whole > 0) ForSteps<kUnroll>(whole, step, advance);
      segment_weights += (whole + (left > 0 ? 1 : 0)) * kLanes;
    }
    const QuadF32 totals = SumsOfLanes(sums[0], sums[1], sums[2], sums[3]);
    Tile<1, 1> tile = {{{JoinQuads([&](int) { return totals; }) + LoadSplat(args.bias)}}};
    const int count = kLanes == kQuad ? end_row - row : std::min(end_row - row, kQuad);
    FinishNarrowTile(tile, args.finish, 0, count, args.out + row * element_size, 0);
  }
}

}  // namespace flatrun::simd::FLATRUN_ISA
