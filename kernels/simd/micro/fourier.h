#pragma once

#include <cstddef>

#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

// X[k] = sum of x[j] exp(-2 pi i j k / length), for k up to length / 2.
struct FourierArgs {
  int length;          // A power of two, from 4 up.
  int samples;         // Of a signal. Zeros follow them.
  size_t stride;       // From one signal to the next, in floats.
  const float* roots;  // exp(-2 pi i k / length) for each k below length / 2: real, imaginary.
};

namespace FLATRUN_ISA {

// Transforms up to kLanes signals, one in each lane. `room` is for length + 2 vectors.
void TransformReals(const FourierArgs& args, const float* in, int signals, std::byte* room,
                    float* out);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
