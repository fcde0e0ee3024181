#pragma once

#include "core/optimize/view.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// Writes out a view of a value, and returns the value of the result.
int AddView(Lowering& lowering, int value, const View& view, size_t element_size);

}  // namespace flatrun::simd
