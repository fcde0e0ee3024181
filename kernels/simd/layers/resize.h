#pragma once

#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// Resizes floats or bytes that have the geometry of a RESIZE_BILINEAR node, but any number of
// channels. Returns the value of the results.
int AddBilinear(const OpContext& resize, const Lowering::Held& input, int channels,
                const Finish& finish, Lowering& lowering);

}  // namespace flatrun::simd
