#pragma once

#include "core/optimize/descriptions.h"
#include "core/runtime/op_context.h"
#include "kernels/ops/common/walk.h"

namespace flatrun {

// What MIRROR_PAD adds.
struct Mirroring {
  Padding padding;
  int skipped;  // 1 for REFLECT, which does not repeat the element at the edge, and else 0.
};

// Of SPACE_TO_BATCH_ND and its reverse, for each spatial axis: the side of a block, and how much is
// padded or cropped.
struct SpaceBlocks {
  Shape block;
  Padding edges;
};

// From a tensor of `rank` pairs of before and after, none negative.
Result<Padding> ReadEdges(const Tensor& pairs, int rank);

// The padded shape, and the walk from the input to its place in that.
struct PaddedLayout {
  Shape shape;
  Walk walk;
};
Result<PaddedLayout> LayOutPadded(const Shape& input, const Padding& padding);

// Writes `input` into `padded`, and `value` around it: zero if that is null.
Status WritePadded(const OpContext& op, const Tensor& input, const Tensor* value, const Walk& walk,
                   Tensor& padded);

}  // namespace flatrun
