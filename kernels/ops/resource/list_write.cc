// The Flex operators that make a list, or a changed copy of one.

#include <algorithm>

#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/common/held_tensor.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"
#include "kernels/ops/resource/list_operands.h"

namespace flatrun {
namespace {

Status StartList(const OpContext& op, int64_t size, TensorList& list) {
  FLATRUN_TRY_ASSIGN(const FlexAttributes attributes, FlexAttributes::Read(op.node()));
  FLATRUN_TRY_ASSIGN(const Type type, attributes.ElementType("element_dtype"));
  if (!kItemTypes.Has(type)) return Unsupported("a list cannot hold {}", type);
  FLATRUN_TRY_ASSIGN(const PartialShape shape, ReadPartialShape(op.input(0)));
  return list.Start(op.allocator(), type, shape, size);
}

Status Reserve(const OpContext& op, TensorList& list) {
  FLATRUN_TRY_ASSIGN(const int size, ReadInteger(op.input(1)));
  return StartList(op, size, list);
}

Status Empty(const OpContext& op, TensorList& list) { return StartList(op, 0, list); }

Status Store(TensorList& list, int index, const Tensor& item) {
  FLATRUN_TRY(ExpectItemType(list, item));
  FLATRUN_TRY(Merged(list.item_shape(), item.shape()).status);
  FLATRUN_TRY(list.Resize(std::max<int64_t>(list.size(), int64_t{index} + 1)));
  return list.Set(index, item);
}

// Row i goes to indices[i], or with no indices to i.
Status StoreRows(const OpContext& op, TensorList& list, const Tensor& rows, const Tensor* indices) {
  HeldTensor item(rows.type(), op.allocator());
  FLATRUN_TRY(item.Resize(rows.dims().subspan(1)));
  for (int i = 0; i < rows.dim(0); ++i) {
    FLATRUN_TRY(op.Poll());
    Mover mover(op, item);
    mover.Copy(rows, {i * item.count(), 0, item.count()});
    FLATRUN_TRY(mover.Finish());
    FLATRUN_TRY_ASSIGN(const int index,
                       indices == nullptr ? i : CheckedIndex(*indices, i, kMaxTensorSize));
    FLATRUN_TRY(Store(list, index, item));
  }
  return Ok();
}

Status FromTensor(const OpContext& op, TensorList& list) {
  const auto [rows, dims] = op.inputs<2>();
  if (rows.rank() == 0) return Invalid("{} has no rows", rows);
  FLATRUN_TRY_ASSIGN(const PartialShape shape, ReadPartialShape(dims));
  FLATRUN_TRY(list.Start(op.allocator(), rows.type(), shape, rows.dim(0)));
  return StoreRows(op, list, rows, nullptr);
}

Status Scatter(const OpContext& op, TensorList& list) {
  const Tensor &rows = op.input(1), &indices = op.input(2);
  if (rows.rank() == 0 || rows.dim(0) != indices.count()) {
    return Invalid("{} must have a row for each of {}", rows, indices);
  }
  return StoreRows(op, list, rows, &indices);
}

Status SetItem(const OpContext& op, TensorList& list) {
  FLATRUN_TRY_ASSIGN(const int index, ReadInteger(op.input(1)));
  if (index < 0 || index >= list.size()) {
    FLATRUN_TRY_ASSIGN(const FlexAttributes attributes, FlexAttributes::Read(op.node()));
    if (index < 0 || !attributes.Bool("resize_if_index_out_of_bounds")) {
      return Invalid("a list of {} has no item {}", list.size(), index);
    }
  }
  return Store(list, index, op.input(2));
}

Status PushBack(const OpContext& op, TensorList& list) {
  return Store(list, list.size(), op.input(1));
}

Status Resize(const OpContext& op, TensorList& list) {
  FLATRUN_TRY_ASSIGN(const int size, ReadInteger(op.input(1)));
  return list.Resize(size);
}

constexpr Operand kItem = {"item", kItemTypes}, kSize = {"size", kIndexTypes};
constexpr Signature kShapeAndSize = {{kItemShape, kSize}};
constexpr Signature kFromTensor = {{{{"tensor", kItemTypes}, kItemShape}}};
constexpr Signature kSetItem = {{kList, kItemIndex, kItem}};
constexpr Signature kScatter = {{kList, {"tensor", kItemTypes}, kItemIndex}};
constexpr Signature kPushBack = {{kList, kItem}};
constexpr Signature kResize = {{kList, kSize}};

struct WriteList {
  const Signature* operands;
  // `list` starts as a copy of input 0, if that is one.
  Status (*write)(const OpContext& op, TensorList& list);

  Signature signature() const { return *operands; }
  static Status Prepare(OpContext& op) { return PrepareListOutput(op); }

  Status Run(OpContext& op) const {
    TensorList list;
    if (op.input(0).type() == Type::kVariant) {
      FLATRUN_TRY_ASSIGN(const TensorList* source, InputList(op));
      list = *source;
    }
    FLATRUN_TRY(write(op, list));
    return SetListOutput(op, list);
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexTensorListReserve, WriteList{&kShapeAndSize, Reserve});
FLATRUN_CUSTOM_OP(FlexEmptyTensorList, WriteList{&kShapeAndSize, Empty});
FLATRUN_CUSTOM_OP(FlexTensorListFromTensor, WriteList{&kFromTensor, FromTensor});
FLATRUN_CUSTOM_OP(FlexTensorListSetItem, WriteList{&kSetItem, SetItem});
FLATRUN_CUSTOM_OP(FlexTensorListScatterIntoExistingList, WriteList{&kScatter, Scatter});
FLATRUN_CUSTOM_OP(FlexTensorListPushBack, WriteList{&kPushBack, PushBack});
FLATRUN_CUSTOM_OP(FlexTensorListResize, WriteList{&kResize, Resize});

}  // namespace flatrun
