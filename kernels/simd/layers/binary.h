#pragma once

#include "core/runtime/op_context.h"

namespace flatrun::simd {

// The schema::ActivationFunctionType of an ADD, SUB, MUL or DIV, and NONE for any other node.
int FusedActivationOf(const OpContext& op);

}  // namespace flatrun::simd
