#pragma once

#include "core/optimize/descriptions.h"
#include "core/runtime/op_context.h"
#include "kernels/ops/common/walk.h"

namespace flatrun {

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
