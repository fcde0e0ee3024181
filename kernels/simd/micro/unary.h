#pragma once

// Functions of `count` floats, each by itself.

#include <cstddef>

#include "core/optimize/descriptions.h"
#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

struct UnaryLoop {
  Function function;
  void (*kernel)(const float* in, size_t count, float* out);
  int cost;  // Instructions for one vector.
};

namespace FLATRUN_ISA {

// Null for a function that has no loop, or one of those below.
const UnaryLoop* LoopFor(Function function);

void Negate(const float* in, size_t count, float* out);
void TanhGelu(const float* in, size_t count, float* out);
void LeakyRelu(const float* in, size_t count, float alpha, float* out);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
