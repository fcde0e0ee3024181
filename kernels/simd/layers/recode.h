#pragma once

// For rules that move or pick numbers, in whichever coding they have.

#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// The `decline` of a rule that takes any first input and output that have a coding.
const char* DeclineUncoded(const OpContext& op, const Subgraph& subgraph);
// The same if they must have the same one.
const char* DeclineRescaled(const OpContext& op, const Subgraph& subgraph);

// The numbers that the input's stored values mean to the output, for nodes that do not rescale.
Lowering::Held FindStoredAs(const Tensor& input, const Tensor& output, Lowering& lowering);

}  // namespace flatrun::simd
