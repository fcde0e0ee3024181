#pragma once

#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// Resizes floats that have the geometry of a RESIZE_BILINEAR node, but any number of channels.
// Returns the value of the results.
int AddBilinear(const OpContext& resize, int value, int channels, const Finish& finish,
                Lowering& lowering);

}  // namespace flatrun::simd
