#pragma once

#include <array>
#include <cstdint>

#include "core/runtime/op_context.h"
#include "kernels/ops/common/walk.h"

namespace flatrun {

// How many elements go before, after and between those of each axis. A negative edge cuts.
struct Padding {
  // Entry i of a list of pairs of before and after.
  int32_t& edge(int i) { return (i % 2 == 0 ? before : after)[i / 2]; }

  std::array<int32_t, kMaxRank> before{}, after{}, between{};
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
