#pragma once

// Four elements at a time. Plain kernels are compiled for size, where no loop is vectorised for us.

#include <cstdint>
#include <cstring>

namespace flatrun {

constexpr int kLanes = 4;

// The error of a float sum grows with its length, to about n * 2^-25. Longer sums than this are
// kept in double, or cut into parts of this length whose totals are.
constexpr int kMostFloatTerms = 1024;

template <typename T>
using Lanes = T __attribute__((ext_vector_type(kLanes)));

template <typename To, typename From>
[[gnu::always_inline]] inline Lanes<To> ConvertLanes(Lanes<From> lanes) {
  return __builtin_convertvector(lanes, Lanes<To>);
}

template <typename T>
[[gnu::always_inline]] inline Lanes<T> LoadLanes(const T* in) {
  Lanes<T> lanes;
  std::memcpy(&lanes, in, sizeof(lanes));
  return lanes;
}

template <typename T>
[[gnu::always_inline]] inline void StoreLanes(T* out, Lanes<T> lanes) {
  std::memcpy(out, &lanes, sizeof(lanes));
}

// The same where only `left` elements remain, which may be fewer than kLanes. Spare lanes repeat
// an element.
template <typename T>
[[gnu::always_inline]] inline Lanes<T> LoadLanes(const T* in, int left) {
  if (left >= kLanes) [[likely]] {
    return LoadLanes(in);
  }
  return Lanes<T>{in[0], in[left / 2], in[left - 1], in[0]};
}

template <typename T>
[[gnu::always_inline]] inline void StoreLanes(T* out, Lanes<T> lanes, int left) {
  if (left >= kLanes) [[likely]] {
    return StoreLanes(out, lanes);
  }
  out[left - 1] = lanes[2];
  out[left / 2] = lanes[1];
  out[0] = lanes[0];
}

// out[i] = function(in[i]). The two may be the same array.
template <typename From, typename To, typename Function>
[[gnu::flatten]] void MapLanes(const From* in, To* out, int count, Function function) {
  for (int i = 0; i < count; i += kLanes) {
    StoreLanes<To>(out + i, function(LoadLanes(in + i, count - i)), count - i);
  }
}

}  // namespace flatrun
