#pragma once

// The loops that binary operators and reductions share.

#include "kernels/ops/common/domain.h"
#include "kernels/ops/common/lanes.h"

namespace flatrun {

// x[i] = f(x[i], y[i]).
using BinaryLoop = void (*)(void* x, const void* y, int count);

template <typename T, auto kFunction>
[[gnu::flatten]] void EachPair(void* x, const void* y, int count) {
  T* left = static_cast<T*>(x);
  const T* right = static_cast<const T*>(y);
  for (int i = 0; i < count; ++i) left[i] = kFunction(left[i], right[i]);
}

template <auto kFunction>
[[gnu::flatten]] void EachPairOfLanes(void* x, const void* y, int count) {
  auto* left = static_cast<float*>(x);
  const auto* right = static_cast<const float*>(y);
  for (int i = 0; i < count; i += kLanes) {
    const int rest = count - i;
    StoreLanes<float>(left + i, kFunction(LoadLanes(left + i, rest), LoadLanes(right + i, rest)),
                      rest);
  }
}

// Of a function that reads the same for vectors, doubles and integers.
template <auto kFunction>
constexpr Loops<BinaryLoop> OrderedLoops(BinaryLoop complexes = nullptr) {
  return {EachPairOfLanes<kFunction>, EachPair<double, kFunction>, EachPair<int64_t, kFunction>,
          complexes};
}

// An associative operation. The maximum and the minimum of a NaN are NaN.
struct Combiner {
  enum Identity : uint8_t { kZero, kOne, kLeast, kGreatest };

  // Sets `count` numbers to the identity. The extremes of a float `type` are its infinities, unless
  // they must be `finite`.
  void Start(Domain domain, Type type, bool finite, void* values, int count) const;

  Loops<BinaryLoop> loops;
  Identity identity;
};

extern const Combiner kSum, kProduct, kMaximum, kMinimum;

// The loops of the last two for uint64, which an int64_t would misorder.
void KeepGreaterUnsigned(void* x, const void* y, int count);
void KeepLesserUnsigned(void* x, const void* y, int count);

}  // namespace flatrun
