#pragma once

#include <cstdint>

namespace flatrun::simd {

// Adding this to a float within 2^22 of 0 leaves it, rounded to nearest even, in the low bits.
constexpr float kRoundingBias = 0x1.8p23F;

// What happens to a kernel's float results on their way out of the registers.
struct Finish {
  enum Mode : uint8_t {
    kPlain,
    kClamp,
    kPrelu,
    kHardSwish,
    // The rest quantise: steps = clamp(round(x * inverse_scale)), which is then stored
    kToReal,   // as the float steps * scale,
    kToInt16,  // or as the integer steps + zero.
    kToByte,
  };

  int element_size() const { return mode == kToByte ? 1 : mode == kToInt16 ? 2 : 4; }

  Mode mode = kPlain;
  float min = 0, max = 0;  // When it quantises, these have `bias` added.
  float inverse_scale = 1, scale = 1;
  float bias = 0;                 // kRoundingBias + zero.
  const float* slopes = nullptr;  // For kPrelu, by column.
};

// A float tensor that is added to the results before they are finished. It may have fewer columns.
struct Residual {
  const float* data = nullptr;
  int columns = 0;
};

}  // namespace flatrun::simd
