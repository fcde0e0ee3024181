#include "kernels/ops/common/walk.h"

namespace flatrun {

Strides StridesOf(Dims dims) {
  Strides strides{};
  int stride = 1;
  for (size_t axis = dims.size(); axis-- > 0; stride *= dims[axis]) strides[axis] = stride;
  return strides;
}

Walk::Walk() = default;

Walk Walk::Broadcasting(Dims shape, std::initializer_list<Dims> operands) {
  Walk walk;
  for (size_t left = shape.size(); left > 0; --left) {
    Offsets steps{};
    int* step = steps.data();
    for (const Dims dims : operands) {
      const bool moves = left <= dims.size() && dims[dims.size() - left] != 1;
      *step++ = moves ? Count(dims.last(left - 1)) : 0;
    }
    walk.AddAxis(shape[shape.size() - left], steps);
  }
  return walk;
}

void Walk::AddAxis(int extent, const Offsets& steps) {
  empty_ |= extent <= 0;
  if (extent <= 1) return;
  bool merges = innermost_ > 1;
  for (int i = 0; i < kMaxOperands; ++i) merges &= row().steps[i] == int64_t{steps[i]} * extent;
  if (!merges) ++innermost_;
  axes_[innermost_] = {row().extent * extent, steps};
}

int Walk::count() const {
  int count = empty_ ? 0 : 1;
  for (int axis = 2; axis <= innermost_; ++axis) count *= axes_[axis].extent;
  return count;
}

Walk::Offsets Walk::At(int index) const {
  Offsets at = start;
  for (int axis = innermost_; axis >= 2; --axis) {
    const Axis& along = axes_[axis];
    for (int i = 0; i < kMaxOperands; ++i) at[i] += along.steps[i] * (index % along.extent);
    index /= along.extent;
  }
  return at;
}

Status Walk::ForEach(int last_axis, Visit visit) const {
  if (empty_) return Ok();
  if (last_axis < 2) return visit(start);
  std::array<int, kSlots> index{};
  Offsets at = start;
  for (int axis = last_axis; axis >= 2;) {
    FLATRUN_TRY(visit(at));
    for (axis = last_axis; axis >= 2; --axis) {
      const Axis& along = axes_[axis];
      const bool wraps = ++index[axis] == along.extent;
      const int distance = wraps ? 1 - along.extent : 1;
      for (int i = 0; i < kMaxOperands; ++i) at[i] += along.steps[i] * distance;
      if (!wraps) break;
      index[axis] = 0;
    }
  }
  return Ok();
}

}  // namespace flatrun
