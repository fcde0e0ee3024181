#pragma once

#include "core/runtime/op_context.h"

namespace flatrun {

// Any number of values of any type, which a callee gets by position.
constexpr Operand kArguments = {"arguments", kAllTypes, kOptional | kRepeated};
constexpr uint8_t kCallTraits = kStateful | kDynamicOutputs;

// A subgraph that takes the node's inputs from `first_argument` on, and has so many outputs.
Result<Subgraph*> CalleeOf(const OpContext& op, int64_t index, int first_argument, int outputs);

Result<bool> ReadCondition(const Tensor& condition);

}  // namespace flatrun
