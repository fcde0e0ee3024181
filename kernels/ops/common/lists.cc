#include "kernels/ops/common/lists.h"

#include <utility>

#include "core/runtime/op_context.h"
#include "kernels/ops/common/axes.h"

namespace flatrun {

Result<Shape> ReadList(const Tensor& list) {
  if (list.count() > kMaxRank) return OverLimit("{} has more than {} values", list, kMaxRank);
  Shape values;
  for (int i = 0; i < list.count(); ++i) {
    const int64_t value = list.IndexAt(i);
    if (!std::in_range<int32_t>(value)) return Invalid("{} holds {}, out of range", list, value);
    values.Append(value);
  }
  return values;
}

Result<Shape> ReadList(const Tensor& list, int count) {
  if (list.count() != count) return Invalid("{} must hold {} values", list, count);
  return ReadList(list);
}

Result<int> ReadInteger(const Tensor& scalar) {
  FLATRUN_TRY_ASSIGN(const Shape values, ReadList(scalar, 1));
  return values[0];
}

Result<int> CheckedIndex(const Tensor& indices, int i, int64_t extent) {
  const int64_t index = indices.IndexAt(i);
  if (!InRange(index, extent))
    return Invalid("{} holds {}, not in [0, {})", indices, index, extent);
  return static_cast<int>(index);
}

Result<unsigned> AxisMask(int rank, Dims axes) {
  unsigned mask = 0;
  for (const int32_t named : axes) {
    FLATRUN_TRY_ASSIGN(const int axis, ResolveAxis(rank, named));
    if (HasAxis(mask, axis)) return Invalid("{} names axis {} twice", axes, axis);
    mask |= 1U << axis;
  }
  return mask;
}

Status SetIndexOutput(const OpContext& op, int output, const Shape& shape) {
  const bool is_wide = op.output(output).type() == Type::kInt64;
  return op.SetOutput(output, is_wide ? Type::kInt64 : Type::kInt32, shape);
}

void WriteIndex(Tensor& tensor, int i, int64_t value) {
  if (tensor.type() == Type::kInt64) {
    tensor.data<int64_t>()[i] = value;
  } else {
    tensor.data<int32_t>()[i] = static_cast<int32_t>(value);
  }
}

}  // namespace flatrun
