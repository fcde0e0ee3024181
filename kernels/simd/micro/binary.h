#pragma once

// Functions of two or three arrays, element by element. Truth values are 1 and 0.

#include <cstddef>
#include <cstdint>

#include "core/optimize/descriptions.h"
#include "kernels/simd/micro/finish.h"
#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

// Gather may write this many floats past its last.
constexpr size_t kGatherOvershoot = 16;

namespace FLATRUN_ISA {

// Finishes function(x[i], y[i]) for `count` pairs. It takes the functions from kAdd to kPrelu.
void Combine(Function function, const float* x, const float* y, size_t count, const Finish& finish,
             std::byte* out);
// The other functions of two floats.
void PowerOrCompare(Function function, const float* x, const float* y, size_t count, float* out);
// Adds, subtracts or multiplies int32, which wrap.
void CombineInt32(Function function, const float* x, const float* y, size_t count, float* out);
void Select(const float* condition, const float* x, const float* y, size_t count, float* out);

// Writes `count` elements of a view of 4-byte elements, from the `first` on.
void Gather(const View& view, const float* source, size_t first, size_t count, float* out);
// The other way round: writes `count` floats, times `scale`, to where the view has them.
void ScatterScaled(const float* in, float scale, const View& view, size_t first, size_t count,
                   float* target);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
