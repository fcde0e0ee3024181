// Operators that repeat their input.

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/layout/view.h"

namespace flatrun {
namespace {

constexpr Signature kTile = {{kMovedInput, ShapingOperand("multiples")}};

Status Tile(const OpContext& op, const Tensor& input, const Strides& strides, ShapedView& view) {
  FLATRUN_TRY_ASSIGN(const Shape multiples, ReadList(op.input(1), input.rank()));
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (multiples[axis] < 0) return Invalid("the multiples {} may not be negative", multiples);
    view.AddAxis(multiples[axis], 0);
    view.AddAxis(input.dim(axis), strides[axis]);
    view.shape.Append(int64_t{multiples[axis]} * input.dim(axis));
  }
  return Ok();
}

// Axis i of the input becomes axis places[i] of `shape`.
Status Broadcast(const Tensor& input, const Strides& strides, const Shape& places,
                 const Shape& shape, ShapedView& view) {
  Strides steps{};
  bool fits = places.rank() == input.rank();
  for (int axis = 0; fits && axis < input.rank(); ++axis) {
    const int place = places[axis];
    fits =
        InRange(place, shape.rank()) && (input.dim(axis) == 1 || input.dim(axis) == shape[place]);
    if (fits && input.dim(axis) != 1) steps[place] = strides[axis];
  }
  if (!fits) return Invalid("{} does not broadcast to {}", input, shape);
  for (int axis = 0; axis < shape.rank(); ++axis) view.AddDim(shape[axis], steps[axis]);
  return Ok();
}

constexpr Signature kBroadcastTo = {{kMovedInput, ShapingOperand("shape")}};

Status BroadcastTo(const OpContext& op, const Tensor& input, const Strides& strides,
                   ShapedView& view) {
  FLATRUN_TRY_ASSIGN(const Shape shape, ReadList(op.input(1)));
  Shape places;
  for (int left = input.rank(); left > 0; --left) places.Append(shape.rank() - left);
  return Broadcast(input, strides, places, shape, view);
}

// StableHLO's shapes are static, so the file's shape of the output is the only word on it.
Status BroadcastInDim(const OpContext& op, const Tensor& input, const Strides& strides,
                      ShapedView& view) {
  const auto& options = op.options<schema::StablehloBroadcastInDimOptions>();
  const Shape& shape = op.output(0).info().shape;
  FLATRUN_TRY_ASSIGN(const Shape places,
                     ReadList(options.broadcast_dimensions(), "broadcast_dimensions"));
  FLATRUN_TRY(AxisMask(shape.rank(), places).status);
  return Broadcast(input, strides, places, shape, view);
}

}  // namespace

FLATRUN_OP(TILE, ViewOp(kTile, Tile));
FLATRUN_OP(BROADCAST_TO, ViewOp(kBroadcastTo, BroadcastTo));
FLATRUN_OP(STABLEHLO_BROADCAST_IN_DIM, ViewOp(kOneMovedInput, BroadcastInDim));

}  // namespace flatrun
