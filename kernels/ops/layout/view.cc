#include "kernels/ops/layout/view.h"

#include "kernels/ops/common/mover.h"

namespace flatrun {

void ShapedView::AddDim(int64_t extent, int64_t step) {
  shape.Append(extent);
  AddAxis(extent, step);
}

Walk ShapedView::ToWalk() const {
  Walk walk;
  walk.start[0] = static_cast<int>(start);
  int inside = Count(shape);
  if (inside == 0) walk.AddAxis(0, {});
  for (size_t i = 0; i < axes().size() && inside > 0; ++i) {
    const auto [extent, step] = axes()[i];
    inside /= extent;
    walk.AddAxis(extent, {step, inside});
  }
  return walk;
}

Status ViewOp::Prepare(OpContext& op) {
  const Tensor& input = op.input(0);
  view_ = {};
  FLATRUN_TRY(plan_(op, input, StridesOf(input.dims()), view_));
  return op.SetOutput(0, input.type(), view_.shape);
}

Status ViewOp::Run(OpContext& op) const { return MoveToOutput(op, op.input(0), view_.ToWalk()); }

}  // namespace flatrun
