// Operators whose output has the bytes of their input.

#include <algorithm>
#include <cstring>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// One -1 in `target` stands for what the other dimensions leave. If both shapes hold a 0, zeros are
// left out of that quotient.
Result<Shape> Resolved(const Tensor& input, const Shape& target) {
  Shape shape = target;
  int open = kAbsent;
  for (int axis = 0; axis < shape.rank() && open == kAbsent; ++axis) {
    if (shape[axis] == -1) shape.Set(open = axis, 1);
  }
  FLATRUN_TRY(shape.Check());
  if (open != kAbsent) {
    const auto nonzero_count = [](Dims dims) {
      int count = 1;
      for (const int32_t dim : dims) count *= std::max(dim, 1);
      return count;
    };
    const int total = Count(shape) == 0 ? nonzero_count(input.dims()) : input.count();
    shape.Set(open, total / nonzero_count(shape));
  }
  if (Count(shape) != input.count()) return Invalid("{} cannot be reshaped to {}", input, target);
  return shape;
}

Result<Shape> Reshaped(const OpContext& op, const Tensor& input) {
  const Tensor* list = op.optional_input(1);
  // Old converters leave a second input that is no list beside the options.
  if (list != nullptr && (list->rank() == 1 || !op.has_options<schema::ReshapeOptions>())) {
    FLATRUN_TRY_ASSIGN(const Shape target, ReadList(*list));
    return Resolved(input, target);
  }
  const Shape target = AsSpan(op.options<schema::ReshapeOptions>().new_shape());
  // They also write a scalar's shape as [0].
  return Resolved(input, target == Shape{0} && input.count() == 1 ? Shape{} : target);
}

Result<Shape> AsDeclared(const OpContext& op, const Tensor& input) {
  return Resolved(input, op.output(0).info().shape);
}

Result<Shape> Squeezed(const OpContext& op, const Tensor& input) {
  const Dims named = AsSpan(op.options<schema::SqueezeOptions>().squeeze_dims());
  if (named.size() > kMaxRank) return OverLimit("squeeze_dims has more than {} values", kMaxRank);
  unsigned dropped = 0;
  for (const int32_t entry : named) {
    FLATRUN_TRY_ASSIGN(const int axis, ResolveAxis(input.rank(), entry));
    if (input.dim(axis) != 1) return Invalid("axis {} of {} is not 1 long", axis, input);
    dropped |= 1U << axis;
  }
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (named.empty() ? input.dim(axis) != 1 : !HasAxis(dropped, axis)) {
      shape.Append(input.dim(axis));
    }
  }
  return shape;
}

Result<Shape> Expanded(const OpContext& op, const Tensor& input) {
  FLATRUN_TRY_ASSIGN(const int named, ReadInteger(op.input(1)));
  FLATRUN_TRY_ASSIGN(const int axis, ResolveAxis(input.rank() + 1, named));
  return Shape{input.dims().first(axis), 1, input.dims().subspan(axis)};
}

Result<Shape> Unchanged(const OpContext&, const Tensor& input) { return input.shape(); }

// A wider element is a last axis of narrower ones.
Result<Shape> Reinterpreted(const OpContext& op, const Tensor& input) {
  const Type type = op.output(0).type();
  const int from = BitsOf(input.type()), to = BitsOf(type);
  if (kByteSizedTypes.Has(type)) {
    if (from == to) return input.shape();
    if (from > to) return Shape{input.dims(), from / to};
    if (input.rank() > 0 && input.dims().back() == to / from) {
      return Shape{input.dims().first(input.rank() - 1)};
    }
  }
  return Invalid("{} cannot be read as {}", input, type);
}

struct ReshapeForm {
  Signature operands;
  Result<Shape> (*output_shape)(const OpContext& op, const Tensor& input);
  bool changes_type = false;
};

constexpr Operand kInput = {"input", kAllTypes};
constexpr ReshapeForm kReshape = {{{kInput, ShapingOperand("shape", kOptional)}}, Reshaped};
constexpr ReshapeForm kHloReshape = {{{kInput}}, AsDeclared};
constexpr ReshapeForm kSqueeze = {{{kInput}}, Squeezed};
constexpr ReshapeForm kExpandDims = {{{kInput, ShapingOperand("axis")}}, Expanded};
constexpr ReshapeForm kIdentity = {{{kInput}}, Unchanged};
constexpr ReshapeForm kBitcast = {{{{{"input", kByteSizedTypes}}}}, Reinterpreted, true};

struct Reshape {
  const ReshapeForm* form;
  View view;

  Signature signature() const { return form->operands; }
  const View* description() const { return form->changes_type ? nullptr : &view; }

  Status Prepare(OpContext& op) {
    const Tensor& input = op.input(0);
    view = View::Dense(input.count());
    FLATRUN_TRY_ASSIGN(const Shape shape, form->output_shape(op, input));
    return op.SetOutput(0, form->changes_type ? op.output(0).type() : input.type(), shape);
  }

  static Status Run(OpContext& op) {
    const Tensor& input = op.input(0);
    Tensor& output = op.output(0);
    if (input.count() == 0) return Ok();
    if (input.type() == Type::kVariant) output.object = input.object;
    if (input.type() == Type::kString) FLATRUN_TRY(output.ReserveStrings(input.byte_size()));
    std::memcpy(output.bytes(), input.bytes(), output.byte_size());
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(RESHAPE, Reshape{&kReshape});
FLATRUN_OP(STABLEHLO_RESHAPE, Reshape{&kHloReshape});
FLATRUN_OP(SQUEEZE, Reshape{&kSqueeze});
FLATRUN_OP(EXPAND_DIMS, Reshape{&kExpandDims});
FLATRUN_OP(BITCAST, Reshape{&kBitcast});
// A sparse constant is dense by the time a kernel sees it.
FLATRUN_OP(DENSIFY, Reshape{&kIdentity});

}  // namespace flatrun
