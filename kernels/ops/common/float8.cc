#include "kernels/ops/common/float8.h"

#include <algorithm>
#include <cmath>

namespace flatrun {
namespace {

constexpr int kSign = 0x80, kNaN = 0x7f;

struct Float8Format {
  int fraction_bits, least_exponent, first_not_finite;
};

Float8Format FormatOf(Type type) {
  return type == Type::kFloat8E5M2 ? Float8Format{2, -14, 0x7c} : Float8Format{3, -6, kNaN};
}

}  // namespace

double DecodeFloat8(Type type, uint8_t bits) {
  const auto [fraction_bits, least_exponent, first_not_finite] = FormatOf(type);
  const int magnitude = bits & ~kSign;
  if (magnitude == kNaN || magnitude > first_not_finite) return NAN;
  const int binade = std::max((magnitude >> fraction_bits) - 1, 0);
  const double size = magnitude == first_not_finite
                          ? INFINITY
                          : std::ldexp(magnitude - (binade << fraction_bits),
                                       least_exponent + binade - fraction_bits);
  return (bits & kSign) != 0 ? -size : size;
}

uint8_t EncodeFloat8(Type type, double value) {
  if (std::isnan(value)) return kNaN;
  const auto [fraction_bits, least_exponent, first_not_finite] = FormatOf(type);
  const double size = std::min(std::fabs(value), 0x1p17);
  const int exponent = size == 0 ? least_exponent : std::max(std::ilogb(size), least_exponent);
  const int steps = static_cast<int>(std::nearbyint(std::ldexp(size, fraction_bits - exponent)));
  const int magnitude = ((exponent - least_exponent) << fraction_bits) + steps;
  return (std::signbit(value) ? kSign : 0) | std::min(magnitude, first_not_finite);
}

}  // namespace flatrun
