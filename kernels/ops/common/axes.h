#pragma once

#include <cstdint>

#include "core/runtime/tensor.h"

namespace flatrun {

constexpr bool InRange(int64_t index, int64_t extent) { return index >= 0 && index < extent; }

// An axis in [-rank, rank), counted from the front.
Result<int> ResolveAxis(int rank, int64_t axis);

Status ExpectRank(const Tensor& tensor, int rank);

// The shape that two broadcast to, as in NumPy.
Result<Shape> BroadcastShapes(Dims a, Dims b);

}  // namespace flatrun
