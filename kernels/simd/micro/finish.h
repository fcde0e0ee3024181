#pragma once

#include <cstdint>

namespace flatrun::simd {

// Adding this to a float within 2^22 of 0 leaves it, rounded to nearest even, in the low bits.
constexpr float kRoundingBias = 0x1.8p23F;

// What happens to a kernel's float results on their way out of the registers.
struct Finish {
  // Bits, because kernels that test them in turn reach the common ones sooner than a switch does.
  enum Mode : uint8_t {
    kPlain = 0,
    kClamp = 1,
    kFloor = 2,  // A clamp with no `max`.
    kPrelu = 4,
    kHardSwish = 8,
    // The rest quantise: steps = clamp(round(x * inverse_scale)), which is then stored
    kToReal = 16,   // as the float steps * scale,
    kToInt16 = 32,  // or as the integer steps + zero.
    kToByte = 64,
  };

  bool quantizes() const { return mode >= kToReal; }
  int element_size() const { return mode == kToByte ? 1 : mode == kToInt16 ? 2 : 4; }

  Mode mode = kPlain;
  float min = 0, max = 0;  // When it quantises, these have `bias` added.
  float inverse_scale = 1, scale = 1;
  float bias = 0;                 // kRoundingBias + zero.
  const float* slopes = nullptr;  // For kPrelu, by column.
};

// A float tensor that is added to the results before they are finished. It may have fewer columns,
// if both have a multiple of four.
struct Residual {
  const float* data = nullptr;
  int columns = 0;
};

}  // namespace flatrun::simd
