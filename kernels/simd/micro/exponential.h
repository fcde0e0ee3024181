#pragma once

#include <numbers>

#include "kernels/simd/micro/finish.h"
#include "kernels/simd/micro/vector.h"

namespace flatrun::simd::FLATRUN_ISA {

// c[0] + c[1] x + c[2] x^2 + ...
template <float... kCoefficients>
class Polynomial {
 public:
  FLATRUN_INLINE VecF32 operator()(VecF32 x) const {
    VecF32 sum = c_[kCount - 1];
    FLATRUN_UNROLL for (int i = kCount - 2; i >= 0; --i) sum = MulAdd(sum, x, c_[i]);
    return sum;
  }

 private:
  static constexpr int kCount = sizeof...(kCoefficients);

  VecF32 c_[kCount] = {Pinned(kCoefficients)...};
};

constexpr float kLog2E = std::numbers::log2e_v<float>;

// 2^y, with a relative error of 2e-7. Results below 2^-125 may be 0, which keeps denormals out.
class PowerOfTwo {
 public:
  FLATRUN_INLINE VecF32 operator()(VecF32 y) const {
    y = Min(Max(y, least_), greatest_);
    return FromParts(y, [y](VecF32 whole) { return y - whole; });
  }

  // The same for a y within [-126, 128.5), where rest(whole) is y - whole with more precision.
  template <typename Rest>
  FLATRUN_INLINE VecF32 FromParts(VecF32 y, Rest rest) const {
    const VecF32 biased = y + bias_;
    return As<VecF32>(As<VecI32>(biased) << 23) * twice_power_(rest(biased - bias_));
  }

 private:
  VecF32 least_ = Pinned(-126), greatest_ = Pinned(128);
  // Leaves the exponent of 2^(whole - 1) in the low bits: 2^128 itself is no float.
  VecF32 bias_ = Pinned(kRoundingBias + 126);
  // The minimax fit of 2^(r + 1) on [-0.5, 0.5] that is exact at 0.
  Polynomial<2.0F, 1.38629401F, 0.480444849F, 0.111014672F, 0.0193430353F, 0.00265294849F>
      twice_power_;
};

}  // namespace flatrun::simd::FLATRUN_ISA
