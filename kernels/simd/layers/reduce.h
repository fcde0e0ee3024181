#pragma once

#include "kernels/simd/micro/fold.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// Floats in the shape [outer, extent, inner].
struct Reduction {
  int outer, extent, inner;
};

// Adds the layers that fold the middle axis away, and returns their result.
int AddReduction(Lowering& lowering, int value, Reduction shape, Fold::Op op, int divisor);

// Bit i is set if a MEAN, SUM or the like reduces axis i.
unsigned ReducedAxes(const OpContext& op);

}  // namespace flatrun::simd
