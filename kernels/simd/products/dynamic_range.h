#pragma once

#include "kernels/simd/micro/pack.h"

namespace flatrun::simd {

// Quantises the float input of a dynamic-range layer in each run, to meet its integer weights.
// Bytes always get a zero point, whatever the file's asymmetric_quantize_inputs says: activations
// are often lopsided, and a symmetric range would waste up to half of the steps.
class DynamicQuantizer {
 public:
  // `depth` is the number of products in a sum.
  DynamicQuantizer(Arithmetic arithmetic, int depth);

  // The scale and the zero point for numbers in this range.
  RowTerms Choose(MinMax range) const;
  Finish FinishFor(RowTerms terms) const;

 private:
  bool is_int16_;
  int least_, greatest_;  // Stored values.
};

}  // namespace flatrun::simd
