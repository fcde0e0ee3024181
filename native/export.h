// The functions that JavaScript calls take and give numbers, as those of a wasm binary do. A double
// holds any address exactly, since Linux gives out none above 2^48 unless it is asked to.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "core/base/status.h"

namespace flatrun {

using Numbers = std::array<double, 6>;

// An entry in the list of all such functions, which forms while the addon loads.
struct Export {
  using Call = double (*)(const Numbers& arguments);

  Export(const char* name, Call call) : name(name), call(call), next(std::exchange(first, this)) {}

  static inline const Export* first = nullptr;
  const char* name;
  Call call;
  const Export* next;
};

template <typename T>
T FromNumber(double number) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(static_cast<uintptr_t>(number));
  } else {
    return static_cast<T>(number);
  }
}

template <typename T>
double ToNumber(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return static_cast<double>(reinterpret_cast<uintptr_t>(value));
  } else if constexpr (std::is_same_v<T, Status>) {
    return static_cast<double>(value.code());
  } else {
    return static_cast<double>(value);
  }
}

template <typename Result, typename... Parameters>
double Apply(Result (*function)(Parameters...), const Numbers& arguments) {
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) -> double {
    if constexpr (std::is_void_v<Result>) {
      function(FromNumber<Parameters>(std::get<kIndex>(arguments))...);
      return 0;
    } else {
      return ToNumber(function(FromNumber<Parameters>(std::get<kIndex>(arguments))...));
    }
  }(std::index_sequence_for<Parameters...>());
}

template <auto kFunction>
double CallWithNumbers(const Numbers& arguments) {
  return Apply(kFunction, arguments);
}

}  // namespace flatrun
