#include "kernels/simd/micro/spread.h"

#include "kernels/simd/micro/vector.h"

namespace flatrun::simd::FLATRUN_ISA {

void AddPixels(const float* from, size_t from_step, float* to, size_t to_step, int pixels,
               int channels) {
  const int whole = channels / kQuad * kQuad;
  for (int p = 0; p < pixels && whole > 0; ++p) {
    const float* in = from + p * from_step;
    float* out = to + p * to_step;
    int c = 0;
    for (; kLanes > kQuad && c + kLanes <= whole; c += kLanes)
      Store(out + c, Load(out + c) + Load(in + c));
    for (; c < whole; c += kQuad) Store(out + c, Load<QuadF32>(out + c) + Load<QuadF32>(in + c));
  }
  for (int c = whole; c < channels; ++c) {
    for (int p = 0; p < pixels; ++p) to[p * to_step + c] += from[p * from_step + c];
  }
}

}  // namespace flatrun::simd::FLATRUN_ISA
