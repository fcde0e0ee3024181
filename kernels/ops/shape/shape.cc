// Operators that give facts about shapes as tensors.

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// The output's own type says whether it is int32 or int64.
struct ShapeFact {
  const Signature* operands;
  Result<Shape> (*read)(const OpContext& op);
  bool is_scalar;
  Shape values;

  Signature signature() const { return *operands; }

  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(values, read(op));
    return SetIndexOutput(op, 0, is_scalar ? Shape{} : Shape{values.rank()});
  }

  Status Run(OpContext& op) const {
    for (int i = 0; i < values.rank(); ++i) WriteIndex(op.output(0), i, values[i]);
    return Ok();
  }
};

Result<Shape> Dimensions(const OpContext& op) { return op.input(0).shape(); }
Result<Shape> Rank(const OpContext& op) { return Shape{op.input(0).rank()}; }
Result<Shape> Size(const OpContext& op) { return Shape{op.input(0).count()}; }

Result<Shape> BroadcastOfBoth(const OpContext& op) {
  FLATRUN_TRY_ASSIGN(const Shape first, ReadList(op.input(0)));
  FLATRUN_TRY_ASSIGN(const Shape second, ReadList(op.input(1)));
  return BroadcastShapes(first, second);
}

constexpr Signature kAnyTensor = {{{{"input", kAllTypes, kShapeOnly}}}};
constexpr Signature kTwoShapes = {{ShapingOperand("first shape"), ShapingOperand("second shape")}};

}  // namespace

FLATRUN_OP(SHAPE, ShapeFact{&kAnyTensor, Dimensions, false});
FLATRUN_OP(RANK, ShapeFact{&kAnyTensor, Rank, true});
FLATRUN_CUSTOM_OP(FlexSize, ShapeFact{&kAnyTensor, Size, true});
FLATRUN_OP(BROADCAST_ARGS, ShapeFact{&kTwoShapes, BroadcastOfBoth, false});

}  // namespace flatrun
