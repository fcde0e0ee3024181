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
  // For a y of at most 0.
  FLATRUN_INLINE VecF32 operator()(VecF32 y) const {
    y = Max(y, least_);
    return FromParts(y, [y](VecF32 whole) { return y - whole; });
  }

  // The same for a y within [-126, 128.5), where rest(whole) is y - whole with more precision.
  template <typename Rest>
  FLATRUN_INLINE VecF32 FromParts(VecF32 y, Rest rest) const {
    const VecF32 biased = y + bias_;
    return As<VecF32>(As<VecI32>(biased) << 23) * twice_power_(rest(biased - bias_));
  }

 private:
  VecF32 least_ = Pinned(-126);
  // Leaves the exponent of 2^(whole - 1) in the low bits: 2^128 itself is no float.
  VecF32 bias_ = Pinned(kRoundingBias + 126);
  // The minimax fit of 2^(r + 1) on [-0.5, 0.5] that is exact at 0.
  Polynomial<2.0F, 1.38629401F, 0.480444849F, 0.111014672F, 0.0193430353F, 0.00265294849F>
      twice_power_;
};

// 1 / (1 + 2^y) for y = kFactor x, within 7e-7 of its size. Results below 2^-125 may be 0.
// It has to divide anyway, so for a rest r in [-0.5, 0.5] it takes 2^r as the ratio
// (even(r^2) + r) / (even(r^2) - r), which needs half the steps of a polynomial.
template <float kFactor>
class Sigmoid {
 public:
  FLATRUN_INLINE VecF32 operator()(VecF32 x) const {
    x = Min(Max(x, least_), greatest_);
    const VecF32 biased = MulAdd(x, factor_, bias_), r = MulAdd(x, factor_, bias_ - biased);
    const VecF32 even = even_(r * r), below = even - r;
    return below / MulAdd(As<VecF32>(As<VecI32>(biased) << 23), even + r, below);
  }

 private:
  static constexpr float kEnds[] = {-126 / kFactor, 128 / kFactor};

  VecF32 least_ = Pinned(kEnds[kFactor < 0]), greatest_ = Pinned(kEnds[kFactor > 0]);
  VecF32 factor_ = Pinned(kFactor);
  // Leaves the exponent of 2^whole in the low bits. That of 2^128 is infinity's.
  VecF32 bias_ = Pinned(kRoundingBias + 127);
  Polynomial<2.88540812F, 0.115236065F> even_;  // The minimax fit.
};

}  // namespace flatrun::simd::FLATRUN_ISA
