#pragma once

#include <cstddef>

#include "kernels/ops/common/window.h"
#include "kernels/simd/micro/finish.h"
#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

// One output row of a depthwise convolution of at least four channels.
struct DepthwiseArgs {
  // The first input row that is not padding, and the bytes from it to the next tap's.
  const std::byte* in = nullptr;
  size_t in_step = 0;
  int first_tap_row = 0, tap_rows = 0;
  Window columns;
  int channels = 0;
  // For each vector of channels, `group_vectors` vectors: the bias, and then the taps. The last
  // is moved back to end at the last channel, or if it is the only one, filled up with zeros.
  const float* weights = nullptr;
  int group_vectors = 0;
  Finish finish;
  std::byte* out = nullptr;
};

using DepthwiseKernel = void (*)(const DepthwiseArgs&);

namespace FLATRUN_ISA {

// For rows with at least one row of taps inside the input.
DepthwiseKernel ChooseDepthwise(const Window& columns);
// For the others, which are only the bias.
void DepthwisePaddingRow(const DepthwiseArgs& args);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
