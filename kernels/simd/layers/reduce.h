#pragma once

#include "kernels/simd/micro/fold.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// Floats in the shape [outer, extent, inner].
struct FoldShape {
  int outer, extent, inner;
};

// Adds the layers that fold the middle axis away, and returns their result.
int AddReduction(Lowering& lowering, int value, FoldShape shape, Fold::Op op, int divisor);

}  // namespace flatrun::simd
