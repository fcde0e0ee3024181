#include "kernels/ops/layout/padding.h"

#include <algorithm>

#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"

namespace flatrun {

Result<Padding> ReadEdges(const Tensor& pairs, int rank) {
  if (pairs.count() != 2 * rank || (rank > 0 && pairs.dims().back() != 2)) {
    return Invalid("{} must have the shape [{},2]", pairs, rank);
  }
  Padding padding;
  for (int i = 0; i < 2 * rank; ++i) {
    FLATRUN_TRY_ASSIGN(padding.edge(i), CheckedIndex(pairs, i, kMaxTensorSize));
  }
  return padding;
}

Result<PaddedLayout> LayOutPadded(const Shape& input, const Padding& padding) {
  PaddedLayout layout;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t size = input[axis], between = padding.between[axis];
    if (between < 0) return Invalid("the padding between elements is {}", between);
    layout.shape.Append(size + std::max<int64_t>(size - 1, 0) * between + padding.before[axis] +
                        padding.after[axis]);
  }
  FLATRUN_TRY(layout.shape.Check());
  const Strides from = StridesOf(input), to = StridesOf(layout.shape);
  Walk& walk = layout.walk;
  for (int axis = 0; axis < input.rank(); ++axis) {
    // Element i lands at before + i * step. Those in [first, end) land inside.
    const int64_t before = padding.before[axis], step = int64_t{padding.between[axis]} + 1;
    const int64_t first = std::max<int64_t>(DivideUp(-before, step), 0);
    const int64_t end = std::min<int64_t>(DivideUp(layout.shape[axis] - before, step), input[axis]);
    walk.start[0] += static_cast<int>(first * from[axis]);
    walk.start[1] += static_cast<int>((before + first * step) * to[axis]);
    walk.AddAxis(static_cast<int>(std::max<int64_t>(end - first, 0)),
                 {from[axis], static_cast<int>(step * to[axis])});
  }
  return layout;
}

Status WritePadded(const OpContext& op, const Tensor& input, const Tensor* value, const Walk& walk,
                   Tensor& padded) {
  Mover mover(op, padded);
  mover.Fill(value);
  mover.Copy(input, walk);
  return mover.Finish();
}

}  // namespace flatrun
