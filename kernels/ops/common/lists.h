#pragma once

// Integers in tensors: shapes, axes and indices.

#include <cstdint>

#include "core/runtime/kernel.h"
#include "core/runtime/tensor.h"

namespace flatrun {

// An operand of integers whose values decide an output's shape.
constexpr Operand ShapingOperand(const char* name, uint8_t more_roles = 0) {
  return {name, kIndexTypes, static_cast<uint8_t>(kReadInPrepare | more_roles)};
}

// Refuses more than kMaxRank values, or one that is no int32.
Result<Shape> ReadList(const Tensor& list);
// The same, of exactly `count` values.
Result<Shape> ReadList(const Tensor& list, int count);
Result<int> ReadInteger(const Tensor& scalar);
// Element i, which must be in [0, extent).
Result<int> CheckedIndex(const Tensor& indices, int i, int64_t extent);

// Bit i is set if the list names axis i. It may count from the end, but not name an axis twice.
Result<unsigned> AxisMask(int rank, Dims axes);
constexpr bool HasAxis(unsigned mask, int axis) { return (mask >> axis & 1) != 0; }

// Gives an output that the file declares as int32 or int64 its shape.
Status SetIndexOutput(const OpContext& op, int output, const Shape& shape);
void WriteIndex(Tensor& tensor, int i, int64_t value);

}  // namespace flatrun
