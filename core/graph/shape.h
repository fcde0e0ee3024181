#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>

#include "core/base/limits.h"
#include "core/base/status.h"

namespace flatrun {

using Dims = std::span<const int32_t>;

// The product of some dimensions of a tensor. It cannot overflow: see Shape::Check.
int Count(Dims dims);
bool SameDims(Dims a, Dims b);

// Built from numbers and runs of dimensions: Shape{batch, input.dims().subspan(1, 2), channels}.
// Too many dimensions, or too large a one, is remembered until Check.
class Shape {
 public:
  Shape() = default;
  template <typename... Parts>
    requires((std::integral<Parts> || std::convertible_to<Parts, Dims>) && ...)
  Shape(const Parts&... parts) {
    (Append(parts), ...);
  }

  void Append(int64_t dim);
  void Append(Dims dims);
  void Set(int axis, int64_t dim);

  int rank() const { return rank_; }
  int32_t operator[](int axis) const { return dims_[axis]; }
  Dims dims() const { return {dims_.data(), rank_}; }
  operator Dims() const { return dims(); }
  bool operator==(const Shape& other) const { return SameDims(dims(), other.dims()); }

  // Passes if no dimension is negative and the product of those that are not 0 is within the limit.
  Status Check() const;

 private:
  std::array<int32_t, kMaxRank> dims_{};
  uint8_t rank_ = 0;
  bool too_long_ = false;
  bool too_large_ = false;
};

void AppendTo(std::string& out, const Shape& shape);

}  // namespace flatrun
