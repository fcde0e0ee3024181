#include "kernels/simd/products/dynamic_range.h"

#include <algorithm>
#include <cmath>

namespace flatrun::simd {
namespace {

// A row of zeros, or one with a NaN, is stored as its zero point, and its scale says which it was.
float InverseOf(float scale) { return scale > 1e-30F ? 1 / scale : 0; }

}  // namespace

DynamicQuantizer::DynamicQuantizer(Arithmetic arithmetic, int depth)
    : is_int16_(arithmetic != Arithmetic::kQuads) {
  if (is_int16_) {
    // As many bits as the sums have room for.
    greatest_ = std::min(INT32_MAX / 128 / depth, INT16_MAX);
    least_ = -greatest_;
  } else if (MachineQuadDot() == QuadDot::kSigned) {
    // Without -128, no pair of products can pass the 16 bits in which Arm may add them.
    least_ = -127;
    greatest_ = 127;
  } else {
    least_ = 0;
    greatest_ = 255;
  }
}

RowTerms DynamicQuantizer::Choose(MinMax range) const {
  const auto [min, max] = range;
  if (is_int16_) return {std::max(max, -min) / greatest_, 0};
  const auto steps = static_cast<float>(greatest_ - least_);
  const float scale = max / steps - min / steps, inverse = InverseOf(scale);
  return {scale, inverse == 0 ? 0 : least_ + static_cast<int>(std::lrint(-min * inverse))};
}

Finish DynamicQuantizer::FinishFor(RowTerms terms) const {
  return {.mode = is_int16_ ? Finish::kToInt16 : Finish::kToByte,
          .min = kRoundingBias + least_,
          .max = kRoundingBias + greatest_,
          .inverse_scale = InverseOf(terms.scale),
          .bias = kRoundingBias + terms.term};
}

}  // namespace flatrun::simd
