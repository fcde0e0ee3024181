#pragma once

#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// If `op` is the last of the ten nodes that Keras writes for a layer normalisation, this defines
// its output by one layer, and returns true.
bool LowerLayerNorm(const OpContext& op, Lowering& lowering);

}  // namespace flatrun::simd
