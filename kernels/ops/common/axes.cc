#include "kernels/ops/common/axes.h"

#include <algorithm>

namespace flatrun {

Result<int> ResolveAxis(int rank, int64_t axis) {
  if (axis < -rank || axis >= rank) return Invalid("axis {} is not in [{}, {})", axis, -rank, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Status ExpectRank(const Tensor& tensor, int rank) {
  return tensor.rank() == rank ? Ok() : Invalid("{} must have rank {}", tensor, rank);
}

Result<Shape> BroadcastShapes(Dims a, Dims b) {
  Shape shape;
  for (size_t left = std::max(a.size(), b.size()); left > 0; --left) {
    const int x = left <= a.size() ? a[a.size() - left] : 1;
    const int y = left <= b.size() ? b[b.size() - left] : 1;
    if (x != y && x != 1 && y != 1) return Invalid("the shapes {} and {} do not broadcast", a, b);
    shape.Append(x == 1 ? y : x);
  }
  return shape;
}

}  // namespace flatrun
