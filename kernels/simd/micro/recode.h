#pragma once

#include <cstddef>

#include "core/graph/type.h"
#include "kernels/simd/micro/finish.h"
#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

// How numbers are stored: real = scale * (stored - zero). Plain floats are the default.
struct Coding {
  bool operator==(const Coding&) const = default;

  size_t element_size() const { return BitsOf(type) / 8; }

  Type type = Type::kFloat32;
  float scale = 1;
  int zero = 0;
};

namespace FLATRUN_ISA {

// Reads `count` float32, int32, int16, int8, uint8 or bool numbers as reals, and finishes them.
void Recode(const std::byte* in, const Coding& from, size_t count, const Finish& finish,
            std::byte* out);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
