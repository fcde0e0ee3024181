#pragma once

#include <cstdint>

#include "kernels/ops/common/walk.h"
#include "kernels/ops/op.h"

namespace flatrun {

// An output as a View of input 0. After AddAxis, the caller sets `shape` itself.
struct ShapedView : View {
  // An axis of the view that is also the output's next dimension.
  void AddDim(int64_t extent, int64_t step);
  // From the input to the output. Only once `shape` has passed its check.
  Walk ToWalk() const;

  Shape shape;
};

// The kernel of each operator whose output is a View.
class ViewOp {
 public:
  // `strides` are those of `input`.
  using Planner = Status (*)(const OpContext& op, const Tensor& input, const Strides& strides,
                             ShapedView& view);

  ViewOp(const Signature& signature, Planner plan) : signature_(&signature), plan_(plan) {}

  Signature signature() const { return *signature_; }
  Status Prepare(OpContext& op);
  const View* description() const { return &view_; }
  Status Run(OpContext& op) const;

 private:
  const Signature* signature_;
  Planner plan_;
  ShapedView view_;
};

constexpr Operand kMovedInput = {"input", kValueTypes};
inline constexpr Signature kOneMovedInput = {{kMovedInput}};

}  // namespace flatrun
