#pragma once

// The two halves of a bilinear resize.

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/simd/micro/finish.h"
#include "kernels/simd/micro/isa.h"
#include "kernels/simd/micro/recode.h"

namespace flatrun::simd {

// Two pixels of a line, by their offsets in bytes.
struct PixelBlend {
  uint32_t left, right;
  float left_weight, right_weight;
};

namespace FLATRUN_ISA {

// Writes a pixel for each blend, and less than a vector after the last.
void BlendAcross(const std::byte* line, std::span<const PixelBlend> blends, size_t channels,
                 float* out);

// The same for a line of int8 or uint8, of which it converts only the pixels that it blends.
void BlendBytesAcross(const std::byte* line, const Coding& coding,
                      std::span<const PixelBlend> blends, size_t channels, float* out);

// Finishes (1 - fraction) * above[i] + fraction * below[i].
void BlendDown(const float* above, const float* below, float fraction, size_t count,
               const Finish& finish, std::byte* out);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
