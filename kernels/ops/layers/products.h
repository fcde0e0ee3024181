#pragma once

namespace flatrun {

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
