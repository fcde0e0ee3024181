#include "kernels/ops/layout/view.h"

#include "kernels/ops/common/mover.h"

namespace flatrun {

void View::AddDim(int64_t extent, int64_t step) {
  shape.Append(extent);
  AddAxis(extent, step);
}

void View::AddAxis(int64_t extent, int64_t step) {
  if (extent == 1) return;
  // What does not fit an int belongs to a shape that is refused, or to an empty one.
  extents_[axes_] = static_cast<int>(extent);
  steps_[axes_++] = static_cast<int>(step);
}

Walk View::ToWalk() const {
  Walk walk;
  walk.start[0] = static_cast<int>(start);
  int inside = Count(shape);
  if (inside == 0) walk.AddAxis(0, {});
  for (int i = 0; i < axes_ && inside > 0; ++i) {
    inside /= extents_[i];
    walk.AddAxis(extents_[i], {steps_[i], inside});
  }
  return walk;
}

Status ViewOp::Prepare(OpContext& op) {
  const Tensor& input = op.input(0);
  View view;
  FLATRUN_TRY(plan_(op, input, StridesOf(input.dims()), view));
  FLATRUN_TRY(op.SetOutput(0, input.type(), view.shape));
  walk_ = view.ToWalk();
  return Ok();
}

Status ViewOp::Run(OpContext& op) const { return MoveToOutput(op, op.input(0), walk_); }

}  // namespace flatrun
