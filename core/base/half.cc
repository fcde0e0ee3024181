#include "core/base/half.h"

#include <algorithm>
#include <cmath>

namespace flatrun {
namespace {

constexpr uint32_t kHalfSign = 0x8000;
constexpr uint32_t kHalfInfinity = 0x7c00;
constexpr uint32_t kHalfNaN = 0x7e00;
constexpr uint32_t kRebias = (127 - 15) << 23;

uint32_t ShiftRoundingToEven(uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

uint32_t HalfMagnitude(float size) {
  if (std::isnan(size)) return kHalfNaN;
  if (size < 0x1p-14F) return static_cast<uint32_t>(std::nearbyint(size * 0x1p24F));
  return std::min(ShiftRoundingToEven(std::bit_cast<uint32_t>(size) - kRebias, 13), kHalfInfinity);
}

}  // namespace

Float16::Float16(float value)
    : bits((std::signbit(value) ? kHalfSign : 0) | HalfMagnitude(std::fabs(value))) {}

Float16::operator float() const {
  const uint32_t magnitude = bits & ~kHalfSign;
  const float size =
      magnitude < 0x400
          ? static_cast<float>(magnitude) * 0x1p-24F
          : std::bit_cast<float>((magnitude << 13) + kRebias * (magnitude < kHalfInfinity ? 1 : 2));
  return (bits & kHalfSign) != 0 ? -size : size;
}

BFloat16::BFloat16(float value)
    : bits(std::isnan(value) ? 0x7fc0 : ShiftRoundingToEven(std::bit_cast<uint32_t>(value), 16)) {}

}  // namespace flatrun
