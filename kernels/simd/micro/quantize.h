#pragma once

// Quantises floats in each run, for the integer kernels of a dynamic-range model.

#include <cstddef>
#include <cstdint>

#include "kernels/simd/micro/gemm.h"
#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

// The stored values to quantise to. int16 are symmetric. Bytes always get a zero point, whatever
// the file's asymmetric_quantize_inputs says: activations are often lopsided, and a symmetric range
// would waste up to half of the steps.
struct Levels {
  bool is_int16;
  int least, greatest;
};

struct MinMax {
  float min, max;
};

constexpr size_t QuantizedRowBytes(size_t length, bool is_int16) {
  return (length + 3) / 4 * (is_int16 ? 8 : 4) + sizeof(RowTerms);
}

namespace FLATRUN_ISA {

// Both include 0. If there is a NaN or an infinity, `max` is NaN.
MinMax FindMinMax(const float* values, size_t count);
// The scale and the zero point for a range. Those of a NaN's range have a scale of NaN.
RowTerms TermsFor(MinMax range, const Levels& levels);
// out[i] = round(in[i] / terms.scale) + terms.term
void QuantizeRun(const float* in, size_t count, RowTerms terms, const Levels& levels,
                 std::byte* out);

// Quantises each row by its own range. It is followed by spare bytes, and then its RowTerms. The
// rows of `in` are `stride` floats apart.
void QuantizeRows(const float* in, size_t stride, size_t rows, size_t length, const Levels& levels,
                  std::byte* out);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
