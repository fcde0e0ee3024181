#include "core/graph/shape.h"

#include <algorithm>

namespace flatrun {

int Count(Dims dims) {
  int count = 1;
  for (const int32_t dim : dims) count *= dim;
  return count;
}

bool SameDims(Dims a, Dims b) {
  if (a.size() != b.size()) return false;
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

void Shape::Append(int64_t dim) {
  if (rank_ == kMaxRank) {
    too_long_ = true;
  } else {
    Set(rank_++, dim);
  }
}

void Shape::Append(Dims dims) {
  for (const int32_t dim : dims) Append(dim);
}

void Shape::Set(int axis, int64_t dim) {
  too_large_ |= dim > kMaxTensorSize;
  dims_[axis] = static_cast<int32_t>(std::clamp<int64_t>(dim, INT32_MIN, INT32_MAX));
}

Status Shape::Check() const {
  if (too_long_) return OverLimit("a shape has more than {} dimensions", kMaxRank);
  int64_t count = 1;
  for (const int32_t dim : dims()) {
    if (dim < 0) return Invalid("the shape {} has a negative dimension", *this);
    count *= std::max(dim, 1);
    if (too_large_ || count > kMaxTensorSize) {
      return OverLimit("the shape {} has more than {} elements", *this, kMaxTensorSize);
    }
  }
  return Ok();
}

void AppendTo(std::string& out, const Shape& shape) { AppendTo(out, shape.dims()); }

}  // namespace flatrun
