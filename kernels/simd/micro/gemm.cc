#include "kernels/simd/micro/gemm.h"

#include "kernels/simd/micro/gemm_narrow.h"
#include "kernels/simd/micro/gemm_tile.h"

namespace flatrun::simd {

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
  const I32x4 last_lanes = FirstLanes(left);
  const size_t element_size = args.finish.element_size();
  for (int row = first_row; row < end_row; row += kLanes) {
    const std::byte* starts[kLanes];
    FLATRUN_UNROLL for (int r = 0; r < kLanes; ++r) {
      starts[r] = RowStart(args, std::min(row + r, end_row - 1));
    }
    F32x4 sums[kLanes] = {};
    const float* segment_weights = weights;
    for (const int32_t segment : args.segments) {
      const F32x4* a[kLanes];
      FLATRUN_UNROLL for (int r = 0; r < kLanes; ++r) {
        a[r] = reinterpret_cast<const F32x4*>(starts[r] + segment);
      }
      if (left > 0) {
        const F32x4 w = Load(segment_weights + whole * kLanes);
        FLATRUN_UNROLL for (int r = 0; r < kLanes; ++r) {
          sums[r] = MulAdd(As<F32x4>(Load<I32x4>(a[r] + whole) & last_lanes), w, sums[r]);
        }
      }
      const float* w = segment_weights;
      const auto step = [&](int i) {
        const F32x4 column = Load(w + i * kLanes);
        FLATRUN_UNROLL for (int r = 0; r < kLanes; ++r) {
          sums[r] = MulAdd(Load(a[r] + i), column, sums[r]);
        }
      };
      ForSteps<kUnroll>(whole, step, [&] {
        w += kUnroll * kLanes;
        FLATRUN_UNROLL for (int r = 0; r < kLanes; ++r) a[r] += kUnroll;
      });
      segment_weights += (whole + (left > 0 ? 1 : 0)) * kLanes;
    }
    Transpose(sums[0], sums[1], sums[2], sums[3]);
    Tile<1, 1> tile = {{{(sums[0] + sums[1]) + (sums[2] + sums[3]) + LoadSplat(args.bias)}}};
    F32x4 narrow;
    std::byte* const out = args.out + row * element_size;
    const bool is_narrow = end_row - row < kLanes;
    FinishTile(tile, args.finish, 0, is_narrow ? reinterpret_cast<std::byte*>(&narrow) : out, 0);
    if (is_narrow) CopyNarrowRows(&narrow, 1, (end_row - row) * element_size, out, 0);
  }
}

}  // namespace flatrun::simd
