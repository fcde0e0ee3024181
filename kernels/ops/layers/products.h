#pragma once

#include "kernels/ops/common/lanes.h"

namespace flatrun {

template <typename T>
[[gnu::always_inline]] inline void AddLanes(T* sums, Lanes<T> terms, int left) {
  StoreLanes<T>(sums, LoadLanes(sums, left) + terms, left);
}

// Lane i is the sum of the lanes of the i-th argument.
template <typename T>
[[gnu::always_inline]] inline Lanes<T> SumEach(Lanes<T> a, Lanes<T> b, Lanes<T> c, Lanes<T> d) {
  const auto add_pairs = [](Lanes<T> x, Lanes<T> y) {
    return __builtin_shufflevector(x, y, 0, 2, 4, 6) + __builtin_shufflevector(x, y, 1, 3, 5, 7);
  };
  return add_pairs(add_pairs(a, b), add_pairs(c, d));
}

// The inner loops of the layers, for float and double. Each adds to `sums`. Matrices are row-major.

// sums[r] += matrix[r, :] . x
template <typename T>
void AddMatrixTimesVector(const T* matrix, int rows, int columns, const T* x, T* sums);

// sums[c] += x . matrix[:, c], where the rows are `row_step` apart.
template <typename T>
void AddVectorTimesMatrix(const T* x, const T* matrix, int rows, int columns, int row_step,
                          T* sums);

// sums[i] += a[i] * b[i]
template <typename T>
void AddProducts(const T* a, const T* b, int count, T* sums);

// NaN stays NaN.
template <typename T>
void Clamp(T* values, int count, float min, float max);

}  // namespace flatrun
