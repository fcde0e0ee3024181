// Reading and writing a box of fixed size whose corner is only known in a run. The corner is moved
// as far as it takes for the box to fit.

#include <algorithm>
#include <functional>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// The corner is one list, or one scalar for each axis.
constexpr Operand kCorner = {"start_indices", kIntegerTypes, kOptional | kRepeated};

Status CheckBox(const OpContext& op, int first_index, const Shape& box) {
  const Tensor& operand = op.input(0);
  int64_t indices = 0;
  for (int i = first_index; i < op.input_count(); ++i) {
    if (op.optional_input(i) == nullptr) return Invalid("its start_indices is missing");
    indices += op.input(i).count();
  }
  if (indices != operand.rank()) return Invalid("{} start indices do not fit {}", indices, operand);
  if (!std::ranges::equal(box.dims(), operand.dims(), std::less_equal())) {
    return Invalid("a slice of {} does not fit {}", box, operand);
  }
  return Ok();
}

int CornerOffset(const OpContext& op, int first_index, const Shape& box) {
  const Tensor& operand = op.input(0);
  int offset = 0;
  for (int i = first_index, axis = 0; i < op.input_count(); ++i) {
    for (int j = 0; j < op.input(i).count(); ++j, ++axis) {
      const int64_t most = operand.dim(axis) - box[axis];
      offset = offset * operand.dim(axis) + std::clamp<int64_t>(op.input(i).IndexAt(j), 0, most);
    }
  }
  return offset;
}

Walk WalkOver(const Shape& box, const Shape& source, const Shape& target) {
  const Strides from = StridesOf(source), to = StridesOf(target);
  Walk walk;
  for (int axis = 0; axis < box.rank(); ++axis) walk.AddAxis(box[axis], {from[axis], to[axis]});
  return walk;
}

struct DynamicSlice {
  static constexpr Signature kSignature = {{{{"operand", kValueTypes}, kCorner}}};
  Walk walk;

  Status Prepare(OpContext& op) {
    const auto& options = op.options<schema::StablehloDynamicSliceOptions>();
    FLATRUN_TRY_ASSIGN(const Shape box, ReadList(options.slice_sizes(), "slice_sizes"));
    FLATRUN_TRY(CheckBox(op, 1, box));
    FLATRUN_TRY(op.SetOutput(0, op.input(0).type(), box));
    walk = WalkOver(box, op.input(0).shape(), box);
    return Ok();
  }

  Status Run(OpContext& op) const {
    return MoveToOutput(op, op.input(0), walk, CornerOffset(op, 1, op.output(0).shape()));
  }
};

// For a node that stands for slices and a join, which would not move the row to make it fit.
Status CheckRow(const OpContext& op) {
  const auto [list, row, index] = op.inputs<3>();
  const bool fits = list.rank() > 0 && index.count() == 1 &&
                    InRange(index.IndexAt(0), list.dim(0)) &&
                    row.shape() == Shape{1, list.dims().subspan(1)};
  return fits ? Ok() : Invalid("{} is no row of {} at {}", row, list, index);
}

struct DynamicUpdateSlice {
  static constexpr Signature kSignature = {
      {{{"operand", kValueTypes}, {"update", kValueTypes}, kCorner}}, 1, kMayRunInPlace};
  Walk walk;

  Status Prepare(OpContext& op) {
    const auto [operand, update] = op.inputs<2>();
    FLATRUN_TRY(ExpectSameType(operand, update));
    FLATRUN_TRY(CheckBox(op, 2, update.shape()));
    walk = WalkOver(update.shape(), update.shape(), operand.shape());
    return op.SetOutput(0, operand.type(), operand.shape());
  }

  Status Run(OpContext& op) const {
    const auto [operand, update] = op.inputs<2>();
    if (op.node().replaces_whole_rows) FLATRUN_TRY(CheckRow(op));
    Mover mover(op);
    if (operand.bytes() != op.output(0).bytes()) mover.CopyAll(operand);
    mover.Copy(update, walk, 0, CornerOffset(op, 2, update.shape()));
    return mover.Finish();
  }
};

}  // namespace

FLATRUN_OP(STABLEHLO_DYNAMIC_SLICE, DynamicSlice{});
FLATRUN_OP(DYNAMIC_UPDATE_SLICE, DynamicUpdateSlice{});
FLATRUN_OP(STABLEHLO_DYNAMIC_UPDATE_SLICE, DynamicUpdateSlice{});

}  // namespace flatrun
