#pragma once

#include <cstddef>

#include "kernels/simd/micro/isa.h"

namespace flatrun::simd::FLATRUN_ISA {

// Adds `pixels` runs of `channels` floats. The steps between runs are in floats, and may be 0.
void AddPixels(const float* from, size_t from_step, float* to, size_t to_step, int pixels,
               int channels);

}  // namespace flatrun::simd::FLATRUN_ISA
