#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/ops/common/walk.h"
#include "kernels/simd/micro/finish.h"

namespace flatrun::simd {

enum class BinaryOp : uint8_t { kAdd, kSub, kMul, kDiv, kMax, kMin, kSquaredDifference, kPrelu };

// Finishes op(x[i], y[i]) for `count` pairs.
void Combine(BinaryOp op, const float* x, const float* y, size_t count, const Finish& finish,
             std::byte* out);

// Expand may write this many floats past its last.
constexpr size_t kExpandOvershoot = 16;

// Writes `count` elements of a broadcast operand, from the `first` on.
void Expand(const Walk& walk, const float* operand, size_t first, size_t count, float* out);

}  // namespace flatrun::simd
