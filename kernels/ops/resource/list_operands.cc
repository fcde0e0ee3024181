#include "kernels/ops/resource/list_operands.h"

#include <memory>

#include "core/base/headroom.h"
#include "core/runtime/op_context.h"
#include "kernels/ops/common/lists.h"

namespace flatrun {

Result<const TensorList*> InputList(const OpContext& op) {
  const TensorList* list = Object::Cast<TensorList>(op.input(0).object.get());
  if (list == nullptr) return Invalid("{} holds no list", op.input(0));
  return list;
}

Status ExpectItemType(const TensorList& list, const Tensor& item) {
  return item.type() == list.type() ? Ok()
                                    : Invalid("{} is no item of a {} list", item, list.type());
}

Status PrepareListOutput(const OpContext& op) { return op.SetOutput(0, Type::kVariant, {}); }

Status SetListOutput(const OpContext& op, const TensorList& list) {
  FLATRUN_TRY(Headroom::Check());
  op.output(0).object = std::make_shared<TensorList>(list);
  return Ok();
}

Result<PartialShape> ReadPartialShape(const Tensor& dims) {
  if (dims.rank() == 0) return PartialShape();
  FLATRUN_TRY_ASSIGN(const Shape shape, ReadList(dims));
  return PartialShape(shape);
}

Result<PartialShape> Merged(const PartialShape& a, const PartialShape& b) {
  if (!a || !b) return a ? a : b;
  Shape merged = *a;
  bool agree = a->rank() == b->rank();
  for (int axis = 0; agree && axis < merged.rank(); ++axis) {
    if (merged[axis] < 0) merged.Set(axis, (*b)[axis]);
    agree = (*b)[axis] < 0 || (*b)[axis] == merged[axis];
  }
  if (!agree) return Invalid("the shapes {} and {} of the list's items disagree", *a, *b);
  return PartialShape(merged);
}

}  // namespace flatrun
