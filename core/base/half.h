#pragma once

#include <bit>
#include <cstdint>

namespace flatrun {

// IEEE binary16. Conversions to it round to nearest even.
struct Float16 {
  Float16() = default;
  explicit Float16(float value);
  explicit operator float() const;

  uint16_t bits;
};

// The upper half of a float. Conversions to it round to nearest even.
struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value);
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

}  // namespace flatrun
