#pragma once

#include <optional>

#include "kernels/simd/products/product.h"

namespace flatrun::simd {

// As AddDense, for float weights of which most are zero, however the file stores them. For any
// others it adds nothing.
std::optional<int> AddSparse(const OpContext& op, const MatrixSpec& spec, int unit,
                             const Epilogue& epilogue, Lowering& lowering);

}  // namespace flatrun::simd
