#pragma once

// Winograd's F(m x m, 3 x 3), for m = 2 or 4: a tile of m x m outputs takes (m + 2)^2 products for
// each pair of channels, in place of 9 m^2. The points are 0, 1, -1, (2, -2,) and infinity.

#include <cstddef>

#include "kernels/simd/micro/finish.h"
#include "kernels/simd/micro/gemm.h"
#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

// Transformed int16 filters are this many times too large, so that they are whole numbers.
constexpr int kInt16FilterGain = 4;

// The transforms of one tile keep its (m + 2)^2 points `point_stride` bytes apart, each with all
// the channels, of which there is at least a vector. The products and outputs are always floats.
struct WinogradKernels {
  // `taps` are the nine of one output channel, each with all input channels.
  void (*weights)(const std::byte* taps, int channels, std::byte* points, size_t point_stride);
  // `pixels` are row by row, and point at zeros where they are padding.
  void (*input)(const std::byte* const* pixels, int channels, std::byte* points,
                size_t point_stride);
  // Null pixels are past the output's edge. `residuals` may be null.
  void (*output)(const std::byte* points, size_t point_stride, int channels, const float* bias,
                 const float* const* residuals, const Finish& finish, std::byte* const* pixels);
};

namespace FLATRUN_ISA {

// For floats, or with m = 2 for int16.
const WinogradKernels& WinogradFor(int m, Arithmetic arithmetic);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
