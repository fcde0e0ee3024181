#pragma once

#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/domain.h"

namespace flatrun {

// X[k] = sum of x[j] exp(-2 pi i j k / n), for any length n. It takes n times the sum of n's prime
// factors in steps.
class Fft {
 public:
  Status Plan(Allocator& allocator, int length);
  int length() const { return length_; }
  // How many numbers the `work` of a transform has room for.
  uint64_t work_size() const { return uint64_t{2} * length_ + 1; }

  // Of the n complex numbers at the start of `work`, in place.
  Status Transform(Complex* work, Pacer& pacer) const { return Passes(work, length_, pacer); }
  // Of the n doubles at the start of `work`, which becomes X[0] to X[n / 2].
  Status TransformReal(Complex* work, Pacer& pacer) const;

 private:
  // A transform of `count` points, which divides the length.
  Status Passes(Complex* work, int count, Pacer& pacer) const;

  int length_ = 0;
  Buffer roots_;  // exp(-2 pi i j / n) for each j.
};

[[gnu::always_inline]] inline Complex Conjugate(Complex z) { return z * Complex{1, -1}; }

}  // namespace flatrun
