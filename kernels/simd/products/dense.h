#pragma once

#include "kernels/simd/products/product.h"

namespace flatrun::simd {

// Multiplies the rows of spec.input by a constant matrix, and returns the value of the results.
// The scheduler's rows are `unit` of them.
int AddDense(const OpContext& op, const MatrixSpec& spec, int unit, const Epilogue& epilogue,
             Lowering& lowering);

// Declines a float result that sums so many terms that it would drift. The plain kernels' does not.
const char* DeclineDepth(const OpContext& op, int depth);

// Declines that too, and weights or a bias that are not constant.
const char* DeclineWeights(const OpContext& op, const Subgraph& subgraph, int weights, int bias);

}  // namespace flatrun::simd
