// Operators that put the same elements in another order.

#include <algorithm>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/layout/view.h"

namespace flatrun {
namespace {

Status Permute(const Tensor& input, const Strides& strides, const Shape& permutation,
               ShapedView& view) {
  const int rank = input.rank();
  if (permutation.rank() != rank) return Invalid("{} is no permutation of {}", permutation, input);
  FLATRUN_TRY(AxisMask(rank, permutation).status);
  for (int32_t axis : permutation.dims()) {
    if (axis < 0) axis += rank;
    view.AddDim(input.dim(axis), strides[axis]);
  }
  return Ok();
}

constexpr Signature kTranspose = {{kMovedInput, ShapingOperand("permutation")}};

Status Transpose(const OpContext& op, const Tensor& input, const Strides& strides,
                 ShapedView& view) {
  FLATRUN_TRY_ASSIGN(const Shape permutation, ReadList(op.input(1)));
  return Permute(input, strides, permutation, view);
}

Status HloTranspose(const OpContext& op, const Tensor& input, const Strides& strides,
                    ShapedView& view) {
  const auto& options = op.options<schema::StablehloTransposeOptions>();
  FLATRUN_TRY_ASSIGN(const Shape permutation, ReadList(options.permutation(), "permutation"));
  return Permute(input, strides, permutation, view);
}

constexpr Signature kReverse = {{kMovedInput, ShapingOperand("axes")}};

Status Reverse(const OpContext& op, const Tensor& input, const Strides& strides, ShapedView& view) {
  FLATRUN_TRY_ASSIGN(const Shape axes, ReadList(op.input(1)));
  FLATRUN_TRY_ASSIGN(const unsigned reversed, AxisMask(input.rank(), axes));
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (HasAxis(reversed, axis)) view.start += int64_t{input.dim(axis) - 1} * strides[axis];
    view.AddDim(input.dim(axis), HasAxis(reversed, axis) ? -strides[axis] : strides[axis]);
  }
  return Ok();
}

Status BlockMisfit(int64_t block, const Tensor& input) {
  return Invalid("block_size {} does not divide {}", block, input);
}

// [n, h, b, w, b, c] -> [n, h, w, b, b, c]
Status SpaceToDepth(const OpContext& op, const Tensor& input, const Strides& strides,
                    ShapedView& view) {
  FLATRUN_TRY(ExpectRank(input, 4));
  const int64_t block = op.options<schema::SpaceToDepthOptions>().block_size();
  if (block < 1 || input.dim(1) % block != 0 || input.dim(2) % block != 0) {
    return BlockMisfit(block, input);
  }
  view.AddDim(input.dim(0), strides[0]);
  view.AddDim(input.dim(1) / block, strides[1] * block);
  view.AddDim(input.dim(2) / block, strides[2] * block);
  view.AddAxis(block, strides[1]);
  view.AddAxis(block * input.dim(3), 1);
  view.shape.Append(std::min(block * block, kMaxTensorSize + 1) * input.dim(3));
  return Ok();
}

// [n, h, w, b, b, c] -> [n, h, b, w, b, c]
Status DepthToSpace(const OpContext& op, const Tensor& input, const Strides& strides,
                    ShapedView& view) {
  FLATRUN_TRY(ExpectRank(input, 4));
  const int64_t block = op.options<schema::DepthToSpaceOptions>().block_size();
  if (block < 1 || input.dim(3) % (block * block) != 0) return BlockMisfit(block, input);
  const int64_t run = input.dim(3) / block;
  view.AddAxis(input.dim(0) * input.dim(1), strides[1]);
  view.AddAxis(block, run);
  view.AddAxis(input.dim(2), strides[2]);
  view.AddAxis(run, 1);
  view.shape = {input.dim(0), input.dim(1) * block, input.dim(2) * block, run / block};
  return Ok();
}

}  // namespace

FLATRUN_OP(TRANSPOSE, ViewOp(kTranspose, Transpose));
FLATRUN_OP(STABLEHLO_TRANSPOSE, ViewOp(kOneMovedInput, HloTranspose));
FLATRUN_OP(REVERSE_V2, ViewOp(kReverse, Reverse));
FLATRUN_OP(SPACE_TO_DEPTH, ViewOp(kOneMovedInput, SpaceToDepth));
FLATRUN_OP(DEPTH_TO_SPACE, ViewOp(kOneMovedInput, DepthToSpace));

}  // namespace flatrun
