// Transposes and slices: nodes whose output is a strided walk over their input.

#include <algorithm>

#include "kernels/ops/layout/planners.h"
#include "kernels/simd/layers/recode.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/copy.h"
#include "kernels/xnnpack/microkernels.h"
#include "schema/codes_generated.h"

namespace flatrun::simd {
namespace {

// A row is a row of the walk.
class ViewLayer final : public Layer {
 public:
  ViewLayer(int value, const Walk& walk, size_t element_size) : walk_(walk), size_(element_size) {
    rows = walk.count() / walk.row().extent;
    row_bytes = walk.row().extent * element_size;
    inputs = {{value}};
    const bool copies_runs = walk.row().steps[0] == 1;
    cost = 10.0 * rows + walk.count() * (copies_runs ? 0.2 * static_cast<double>(size_) : 2);
    grain = copies_runs ? 1 : kTransposedRows;
  }

  void Run(const Job& job) const override {
    const int width = walk_.row().extent, height = walk_.rows().extent;
    const auto size = static_cast<ptrdiff_t>(size_);
    const ptrdiff_t step = walk_.row().steps[0] * size, row_step = walk_.rows().steps[0] * size;
    for (int row = job.rows.begin, count = 0; row < job.rows.end; row += count) {
      count = std::min(height - row % height, job.rows.end - row);
      const std::byte* in = job.input(0, walk_.At(row * width)[0] * size_);
      std::byte* out = job.output(row * row_bytes);
      if (step == size) {
        CopyRuns(in, row_step, out, row_bytes, count, row_bytes);
      } else if (size == 4 && row_step == size && step >= count * size) {
        xnnpack::Transpose32(in, step, width, count, out, row_bytes);
      } else if (width < kTransposedRows && count > width) {
        for (int x = 0; x < width; ++x) {
          CopyRuns(in + x * step, row_step, out + x * size, row_bytes, count, size_);
        }
      } else {
        for (int y = 0; y < count; ++y) {
          CopyRuns(in + y * row_step, step, out + y * row_bytes, size_, width, size_);
        }
      }
    }
  }

 private:
  static constexpr int kTransposedRows = 16;

  Walk walk_;
  size_t size_;
};

ViewOp::Planner PlannerOf(const Node& node) {
  switch (node.op) {
    case schema::BuiltinOperator_SLICE:
      return kPlanSlice;
    case schema::BuiltinOperator_STRIDED_SLICE:
      return kPlanStridedSlice;
    case schema::BuiltinOperator_DEPTH_TO_SPACE:
      return kPlanDepthToSpace;
    case schema::BuiltinOperator_SPACE_TO_DEPTH:
      return kPlanSpaceToDepth;
    default:
      return kPlanTranspose;
  }
}

void LowerView(const OpContext& op, Lowering& lowering) {
  const Tensor &input = op.input(0), &output = op.output(0);
  View view;
  // It has passed in the plain kernel's Prepare.
  std::ignore = PlannerOf(op.node())(op, input, StridesOf(input.dims()), view);
  const Walk walk = view.ToWalk();
  Lowering::Held held = FindStoredAs(input, output, lowering);
  const bool changes_nothing = walk.row().extent == input.count() && walk.row().steps[0] >= 0;
  if (!changes_nothing) {
    held.value = lowering.Add<ViewLayer>(held.value, walk, held.coding.element_size());
  }
  lowering.Define(output, held);
}

}  // namespace

const Rule kViewRule = {DeclineUncoded, LowerView, nullptr, /*keeps_coding=*/true};

}  // namespace flatrun::simd
