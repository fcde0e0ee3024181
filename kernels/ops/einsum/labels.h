#pragma once

#include <array>

#include "core/runtime/op_context.h"

namespace flatrun::einsum {

// A label is a character; or, below kMaxRank, the place of an axis in "...", from the last.
constexpr int kLabelCount = 256;
enum Role : uint8_t { kLhs, kRhs, kOutput };
// Each operand's labels, axis by axis.
using Labels = std::array<Shape, 3>;

// Of a Flex Einsum node, of a BATCH_MATMUL one, and of a STABLEHLO_DOT_GENERAL one.
Result<Labels> ReadEquation(const OpContext& op);
Result<Labels> ReadBatchMatMul(const OpContext& op);
Result<Labels> ReadDotGeneral(const OpContext& op);

}  // namespace flatrun::einsum
