#pragma once

#include <array>
#include <cstdint>

#include "kernels/ops/common/walk.h"
#include "kernels/ops/op.h"

namespace flatrun {

// An output as a strided view of input 0: its elements, in row-major order, are those of a walk
// over the input that begins at `start`.
class View {
 public:
  // An axis of the walk that is also the output's next dimension.
  void AddDim(int64_t extent, int64_t step);
  // An axis of the walk alone, inside the others. The caller sets `shape`.
  void AddAxis(int64_t extent, int64_t step);
  // Only once `shape` has passed its check.
  Walk ToWalk() const;

  Shape shape;
  int64_t start = 0;

 private:
  std::array<int, 2 * kMaxRank> extents_{}, steps_{};
  int axes_ = 0;
};

// The kernel of each operator whose output is a View.
class ViewOp {
 public:
  // `strides` are those of `input`.
  using Planner = Status (*)(const OpContext& op, const Tensor& input, const Strides& strides,
                             View& view);

  ViewOp(const Signature& signature, Planner plan) : signature_(&signature), plan_(plan) {}

  Signature signature() const { return *signature_; }
  Status Prepare(OpContext& op);
  Status Run(OpContext& op) const;

 private:
  const Signature* signature_;
  Planner plan_;
  Walk walk_;
};

constexpr Operand kMovedInput = {"input", kValueTypes};
inline constexpr Signature kOneMovedInput = {{kMovedInput}};

}  // namespace flatrun
