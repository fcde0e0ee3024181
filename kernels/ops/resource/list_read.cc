// The Flex operators that take tensors out of a list. An item that is not set reads as zeros.

#include <algorithm>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/common/held_tensor.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"
#include "kernels/ops/resource/list_operands.h"

namespace flatrun {
namespace {

bool IsKnown(const PartialShape& shape) {
  return shape && std::ranges::none_of(shape->dims(), [](int32_t dim) { return dim < 0; });
}

// Which items to read, and the dimensions before theirs in the result.
struct Selection {
  const Tensor* indices;  // Null for a run that starts at `first`.
  int first;
  Shape leading;

  Result<int> At(const TensorList& list, int i) const {
    return indices == nullptr ? first + i : CheckedIndex(*indices, i, list.size());
  }
};

// What the list, the node's last input and the selected items say together. Where none of those is
// set and that leaves it open, the other items have a say too.
Result<Shape> ItemShape(const OpContext& op, const TensorList& list, const Selection& selection,
                        Tensor& item) {
  FLATRUN_TRY_ASSIGN(PartialShape shape, ReadPartialShape(op.input(op.input_count() - 1)));
  FLATRUN_TRY_ASSIGN(shape, Merged(shape, list.item_shape()));
  for (int i = 0; i < Count(selection.leading); ++i) {
    FLATRUN_TRY_ASSIGN(const int index, selection.At(list, i));
    if (!list.Get(index, item)) continue;
    FLATRUN_TRY_ASSIGN(shape, Merged(shape, item.shape()));
  }
  for (int index = 0; index < list.size() && !IsKnown(shape); ++index) {
    if (!list.Get(index, item)) continue;
    FLATRUN_TRY_ASSIGN(shape, Merged(shape, item.shape()));
  }
  if (!IsKnown(shape)) return Invalid("no item of the list is set, and their shape is unknown");
  return *shape;
}

Status ReadItems(const OpContext& op, const TensorList& list, const Selection& selection,
                 Tensor& output) {
  FLATRUN_TRY(ExpectItemType(list, output));
  HeldTensor item(list.type(), op.allocator());
  FLATRUN_TRY_ASSIGN(const Shape shape, ItemShape(op, list, selection, item));
  FLATRUN_TRY(output.Resize({selection.leading, shape}));
  Mover mover(op, output);
  mover.Fill(nullptr);
  for (int i = 0; i < Count(selection.leading); ++i) {
    if (!list.Get(selection.At(list, i).value, item)) continue;
    mover.Copy(item, {0, i * item.count(), item.count()});
  }
  return mover.Finish();
}

Status GetItem(const OpContext& op, const TensorList& list) {
  FLATRUN_TRY(ReadInteger(op.input(1)).status);
  return ReadItems(op, list, {&op.input(1), 0, {}}, op.output(0));
}

Status Gather(const OpContext& op, const TensorList& list) {
  return ReadItems(op, list, {&op.input(1), 0, {op.input(1).count()}}, op.output(0));
}

Status Stack(const OpContext& op, const TensorList& list) {
  FLATRUN_TRY_ASSIGN(const FlexAttributes attributes, FlexAttributes::Read(op.node()));
  const int64_t expected = attributes.Int("num_elements", -1);
  if (expected != -1 && expected != list.size()) {
    return Invalid("the list has {} items, not {}", list.size(), expected);
  }
  return ReadItems(op, list, {nullptr, 0, {list.size()}}, op.output(0));
}

// The shape that the items share. Their first dimensions may differ, and then that one is -1.
Result<Shape> RaggedItemShape(const OpContext& op, const TensorList& list, Tensor& item) {
  FLATRUN_TRY_ASSIGN(PartialShape shape, ReadPartialShape(op.input(1)));
  FLATRUN_TRY_ASSIGN(shape, Merged(shape, list.item_shape()));
  for (int i = 0; i < list.size(); ++i) {
    if (!list.Get(i, item)) continue;
    if (item.rank() == 0) return Invalid("the list's items are scalars, which have no rows");
    FLATRUN_TRY_ASSIGN(shape, Merged(shape, Shape{-1, item.dims().subspan(1)}));
  }
  if (shape && shape->rank() > 0 && IsKnown(Shape{shape->dims().subspan(1)})) return *shape;
  return Invalid("no item of the list is set, and their shape is unknown");
}

// Joins the items' rows, and says how many each has. Input 2 may say so for those that are not set.
Status Concatenate(const OpContext& op, const TensorList& list) {
  Tensor &output = op.output(0), &lengths = op.output(1);
  FLATRUN_TRY(ExpectItemType(list, output));
  HeldTensor item(list.type(), op.allocator());
  FLATRUN_TRY_ASSIGN(const Shape shape, RaggedItemShape(op, list, item));
  FLATRUN_TRY(SetIndexOutput(op, 1, {list.size()}));
  FLATRUN_TRY(lengths.Allocate());
  int64_t total = 0;
  for (int i = 0; i < list.size(); ++i) {
    const int64_t blank_rows = i < op.input(2).count() ? op.input(2).IndexAt(i) : shape[0];
    const int64_t rows = list.Get(i, item) ? item.dim(0) : blank_rows;
    if (!InRange(rows, kMaxTensorSize)) return Invalid("item {} is not set, and has no length", i);
    WriteIndex(lengths, i, rows);
    total += rows;
  }
  FLATRUN_TRY(output.Resize({total, shape.dims().subspan(1)}));
  Mover mover(op);
  mover.Fill(nullptr);
  for (int i = 0, to = 0; i < list.size(); ++i) {
    if (list.Get(i, item)) mover.Copy(item, {0, to, item.count()});
    to += static_cast<int>(lengths.IndexAt(i)) * Count(output.dims().subspan(1));
  }
  return mover.Finish();
}

Status PopBack(const OpContext& op, const TensorList& list) {
  if (list.size() == 0) return Invalid("the list is empty");
  FLATRUN_TRY(ReadItems(op, list, {nullptr, list.size() - 1, {}}, op.output(1)));
  TensorList rest = list;
  FLATRUN_TRY(rest.Resize(list.size() - 1));
  FLATRUN_TRY(PrepareListOutput(op));
  FLATRUN_TRY(op.output(0).Allocate());
  return SetListOutput(op, rest);
}

Status Length(const OpContext& op, const TensorList& list) {
  FLATRUN_TRY(SetIndexOutput(op, 0, {}));
  FLATRUN_TRY(op.output(0).Allocate());
  WriteIndex(op.output(0), 0, list.size());
  return Ok();
}

constexpr Signature kPick = {{kList, kItemIndex, kItemShape}, 1, kDynamicOutputs};
constexpr Signature kStack = {{kList, kItemShape}, 1, kDynamicOutputs};
constexpr Signature kConcatenate = {
    {kList, kItemShape, {"leading_dims", kIndexTypes}}, 2, kDynamicOutputs};
constexpr Signature kPopBack = {{kList, kItemShape}, 2, kDynamicOutputs};
constexpr Signature kLength = {{kList}, 1, kDynamicOutputs};

struct ReadFromList {
  const Signature* operands;
  Status (*read)(const OpContext& op, const TensorList& list);

  Signature signature() const { return *operands; }
  static Status Prepare(OpContext&) { return Ok(); }

  Status Run(OpContext& op) const {
    FLATRUN_TRY_ASSIGN(const TensorList* list, InputList(op));
    return read(op, *list);
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexTensorListGetItem, ReadFromList{&kPick, GetItem});
FLATRUN_CUSTOM_OP(FlexTensorListGather, ReadFromList{&kPick, Gather});
FLATRUN_CUSTOM_OP(FlexTensorListStack, ReadFromList{&kStack, Stack});
FLATRUN_CUSTOM_OP(FlexTensorListConcatV2, ReadFromList{&kConcatenate, Concatenate});
FLATRUN_CUSTOM_OP(FlexTensorListPopBack, ReadFromList{&kPopBack, PopBack});
FLATRUN_CUSTOM_OP(FlexTensorListLength, ReadFromList{&kLength, Length});

}  // namespace flatrun
