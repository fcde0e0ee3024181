#pragma once

#include "core/runtime/tensor.h"

namespace flatrun::checker {

// Between stored values, not dequantised ones. NaN equals NaN; a NaN beside a number, other text or
// another shape is infinitely far.
struct Deviation {
  double max_abs = 0;  // Of |a - b|.
  double max_rel = 0;  // Of |a - b| / max(|a|, |b|).
  double largest = 0;  // Of the finite |a|.
};

Deviation DeviationOf(const Tensor& a, const Tensor& b);

// Floats depart if max_abs > absolute + relative * largest, quantised values if max_abs > steps,
// and anything else if it differs at all.
struct Tolerance {
  double absolute = 1e-5;
  double relative = 1e-3;
  int steps = 3;
};

bool Departs(const Tensor& a, const Tensor& b, const Tolerance& tolerance);

}  // namespace flatrun::checker
