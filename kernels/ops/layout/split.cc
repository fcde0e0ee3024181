// Operators that cut their input into their outputs along an axis.

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"
#include "kernels/ops/reduce/along_axis.h"

namespace flatrun {
namespace {

struct SplitForm {
  Signature operands;
  int input;
  // Gives the outputs their shapes, and returns the axis.
  Result<int> (*shape_outputs)(const OpContext& op, const Tensor& input);
};

Status ExpectOutputs(const OpContext& op, int count) {
  if (count > 0 && count == op.output_count()) return Ok();
  return Invalid("it has {} outputs for {} parts", op.output_count(), count);
}

Result<int> ReadAxis(const Tensor& axis, const Tensor& input) {
  FLATRUN_TRY_ASSIGN(const int named, ReadInteger(axis));
  return ResolveAxis(input.rank(), named);
}

Status SetPart(const OpContext& op, int part, const Tensor& input, int axis, int64_t extent) {
  Shape shape = input.shape();
  shape.Set(axis, extent);
  return op.SetOutput(part, input.type(), shape);
}

Result<int> EqualParts(const OpContext& op, const Tensor& input) {
  const int parts = op.options<schema::SplitOptions>().num_splits();
  FLATRUN_TRY(ExpectOutputs(op, parts));
  FLATRUN_TRY_ASSIGN(const int axis, ReadAxis(op.input(0), input));
  if (input.dim(axis) % parts != 0) {
    return Invalid("axis {} of {} does not split into {} equal parts", axis, input, parts);
  }
  for (int i = 0; i < parts; ++i) FLATRUN_TRY(SetPart(op, i, input, axis, input.dim(axis) / parts));
  return axis;
}

// One size may be -1, for what the others leave.
Result<int> ListedParts(const OpContext& op, const Tensor& input) {
  const Tensor& sizes = op.input(1);
  FLATRUN_TRY(ExpectOutputs(op, op.options<schema::SplitVOptions>().num_splits()));
  FLATRUN_TRY(ExpectOutputs(op, sizes.count()));
  FLATRUN_TRY_ASSIGN(const int axis, ReadAxis(op.input(2), input));
  int64_t left = input.dim(axis);
  int open = kAbsent;
  for (int i = 0; i < sizes.count() && left >= 0; ++i) {
    const int64_t size = sizes.IndexAt(i);
    if (size == -1 && open == kAbsent) {
      open = i;
      continue;
    }
    left = size < 0 ? -1 : left - size;
    if (left >= 0) FLATRUN_TRY(SetPart(op, i, input, axis, size));
  }
  if (open == kAbsent ? left != 0 : left < 0) {
    return Invalid("the sizes in {} do not add up to axis {} of {}", sizes, axis, input);
  }
  if (open != kAbsent) FLATRUN_TRY(SetPart(op, open, input, axis, left));
  return axis;
}

Result<int> Layers(const OpContext& op, const Tensor& input) {
  const auto& options = op.options<schema::UnpackOptions>();
  FLATRUN_TRY_ASSIGN(const int axis, ResolveAxis(input.rank(), options.axis()));
  FLATRUN_TRY(ExpectOutputs(op, options.num()));
  FLATRUN_TRY(ExpectOutputs(op, input.dim(axis)));
  const Shape layer = {input.dims().first(axis), input.dims().subspan(axis + 1)};
  for (int i = 0; i < op.output_count(); ++i) FLATRUN_TRY(op.SetOutput(i, input.type(), layer));
  return axis;
}

constexpr Operand kInput = {"input", kValueTypes}, kAxis = ShapingOperand("axis");
constexpr SplitForm kSplit = {{{kAxis, kInput}, Signature::kAnyCount}, 1, EqualParts};
constexpr SplitForm kSplitV = {
    {{kInput, ShapingOperand("sizes"), kAxis}, Signature::kAnyCount}, 0, ListedParts};
constexpr SplitForm kUnpack = {{{kInput}, Signature::kAnyCount}, 0, Layers};

struct Split {
  const SplitForm* form;
  AlongAxis along;  // Of the input.

  Signature signature() const { return form->operands; }
  Description description() const { return &along; }

  Status Prepare(OpContext& op) {
    const Tensor& input = op.input(form->input);
    FLATRUN_TRY_ASSIGN(const int axis, form->shape_outputs(op, input));
    along = AlongAxis::Of(input.dims(), axis);
    return Ok();
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(form->input);
    const int rows = along.outer;
    for (int i = 0, from = 0; i < op.output_count() && rows > 0; ++i) {
      const int length = op.output(i).count() / rows;
      Mover mover(op, op.output(i));
      mover.Copy(input, {from, 0, length, rows, input.count() / rows, length});
      FLATRUN_TRY(mover.Finish());
      from += length;
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(SPLIT, Split{&kSplit});
FLATRUN_OP(SPLIT_V, Split{&kSplitV});
FLATRUN_OP(UNPACK, Split{&kUnpack});

}  // namespace flatrun
