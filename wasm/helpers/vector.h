#pragma once

// These modules exist only as wasm, so their vectors have four lanes, whatever the kernels' have.

#include <cstddef>
#include <cstdint>

namespace flatrun::helpers {

constexpr int kLanes = 4;

using F32x4 = float __attribute__((vector_size(16)));
using I32x4 = int32_t __attribute__((vector_size(16)));

[[gnu::always_inline]] inline F32x4 Load(const void* from) {
  F32x4 value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

[[gnu::always_inline]] inline F32x4 Splat(float x) { return F32x4{x, x, x, x}; }

[[gnu::always_inline]] inline float SumOfLanes(F32x4 x) { return (x[0] + x[2]) + (x[1] + x[3]); }

}  // namespace flatrun::helpers
