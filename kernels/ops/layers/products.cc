#include "kernels/ops/layers/products.h"

#include <algorithm>
#include <array>

#include "core/base/function_ref.h"

namespace flatrun {
namespace {

template <typename T>
[[gnu::flatten]] void AddShortRows(const T* matrix, int rows, int columns, int row_step, const T* x,
                                   T* sums) {
  for (int row = 0; row < rows; row += kLanes) {
    // Past the last row, lanes repeat it.
    const int left = rows - row < kLanes ? rows - row : kLanes;
    const T* a = matrix + row * row_step;
    const T* b = a + (left > 1 ? row_step : 0);
    const T* c = left > 2 ? b + row_step : b;
    const T* d = left > 3 ? c + row_step : c;
    Lanes<T> sum_a = 0, sum_b = 0, sum_c = 0, sum_d = 0;
    int i = 0;
    for (; i <= columns - kLanes; i += kLanes) {
      const Lanes<T> factors = LoadLanes(x + i);
      sum_a += LoadLanes(a + i) * factors;
      sum_b += LoadLanes(b + i) * factors;
      sum_c += LoadLanes(c + i) * factors;
      sum_d += LoadLanes(d + i) * factors;
    }
    Lanes<T> total = SumEach<T>(sum_a, sum_b, sum_c, sum_d);
    for (; i < columns; ++i) total += Lanes<T>{a[i], b[i], c[i], d[i]} * x[i];
    AddLanes(sums + row, total, left);
  }
}

template <typename T>
void AddShortColumns(const T* x, const T* matrix, int rows, int columns, int row_step, T* sums) {
  int column = 0;
  for (; column <= columns - 4 * kLanes; column += 4 * kLanes) {
    T* out = sums + column;
    Lanes<T> a = LoadLanes(out), b = LoadLanes(out + kLanes);
    Lanes<T> c = LoadLanes(out + 2 * kLanes), d = LoadLanes(out + 3 * kLanes);
    for (int row = 0; row < rows; ++row) {
      const T* in = matrix + row * row_step + column;
      a += LoadLanes(in) * x[row];
      b += LoadLanes(in + kLanes) * x[row];
      c += LoadLanes(in + 2 * kLanes) * x[row];
      d += LoadLanes(in + 3 * kLanes) * x[row];
    }
    StoreLanes(out, a);
    StoreLanes(out + kLanes, b);
    StoreLanes(out + 2 * kLanes, c);
    StoreLanes(out + 3 * kLanes, d);
  }
  for (; column < columns; column += kLanes) {
    Lanes<T> total = 0;
    for (int row = 0; row < rows; ++row) {
      total += LoadLanes(matrix + row * row_step + column, columns - column) * x[row];
    }
    AddLanes(sums + column, total, columns - column);
  }
}

// Adds to each of `count` sums its `length` terms, in parts whose totals are kept in double.
// add_part(first sum, sums, first term, terms, out) adds a part to a strip of sums at `out`.
void AddInParts(int count, int length, float* sums,
                FunctionRef<void(int, int, int, int, float*)> add_part) {
  constexpr int kStrip = 64;
  for (int first = 0, width = 0; first < count; first += width) {
    width = std::min(kStrip, count - first);
    std::array<double, kStrip> totals{};
    for (int done = 0, terms = 0; done < length; done += terms) {
      terms = std::min(kMostFloatTerms, length - done);
      std::array<float, kStrip> part{};
      add_part(first, width, done, terms, part.data());
      for (int i = 0; i < width; ++i) totals[i] += part[i];
    }
    for (int i = 0; i < width; ++i) sums[first + i] += static_cast<float>(totals[i]);
  }
}

}  // namespace

template <typename T>
void AddMatrixTimesVector(const T* matrix, int rows, int columns, const T* x, T* sums) {
  if constexpr (std::is_same_v<T, float>) {
    // Each lane takes a share of the terms.
    if (columns > kLanes * kMostFloatTerms) {
      return AddInParts(
          rows, columns, sums, [&](int row, int count, int column, int terms, T* out) {
            AddShortRows(matrix + row * columns + column, count, terms, columns, x + column, out);
          });
    }
  }
  AddShortRows(matrix, rows, columns, columns, x, sums);
}

template <typename T>
void AddVectorTimesMatrix(const T* x, const T* matrix, int rows, int columns, int row_step,
                          T* sums) {
  if constexpr (std::is_same_v<T, float>) {
    if (rows > kMostFloatTerms) {
      return AddInParts(
          columns, rows, sums, [&](int column, int count, int row, int terms, T* out) {
            AddShortColumns(x + row, matrix + row * row_step + column, terms, count, row_step, out);
          });
    }
  }
  AddShortColumns(x, matrix, rows, columns, row_step, sums);
}

template <typename T>
void AddProducts(const T* a, const T* b, int count, T* sums) {
  for (int i = 0; i < count; i += kLanes) {
    AddLanes<T>(sums + i, LoadLanes(a + i, count - i) * LoadLanes(b + i, count - i), count - i);
  }
}

template <typename T>
void Clamp(T* values, int count, float min, float max) {
  const Lanes<T> least = static_cast<T>(min), greatest = static_cast<T>(max);
  MapLanes(values, values, count,
           [&](Lanes<T> x) { return x < least ? least : (greatest < x ? greatest : x); });
}

template void AddMatrixTimesVector(const float*, int, int, const float*, float*);
template void AddMatrixTimesVector(const double*, int, int, const double*, double*);
template void AddVectorTimesMatrix(const float*, const float*, int, int, int, float*);
template void AddVectorTimesMatrix(const double*, const double*, int, int, int, double*);
template void AddProducts(const float*, const float*, int, float*);
template void AddProducts(const double*, const double*, int, double*);
template void Clamp(float*, int, float, float);
template void Clamp(double*, int, float, float);

}  // namespace flatrun
