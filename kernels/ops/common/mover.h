#pragma once

#include <string_view>

#include "core/runtime/op_context.h"
#include "kernels/ops/common/walk.h"

namespace flatrun {

// `count` runs of `length` elements. Run i starts at from + i * from_step in the source, or at
// from + picks[i] * from_step, and goes to to + i * to_step.
struct Runs {
  int from = 0, to = 0, length = 0;
  int count = 1, from_step = 0, to_step = 0;
  const int* picks = nullptr;
};

// Puts a tensor together from elements of others of its type, whichever of kValueTypes that is.
// Strings only reach the target in Finish, and every one must be written by then.
class Mover {
 public:
  Mover(const OpContext& op, Tensor& target);
  explicit Mover(const OpContext& op) : Mover(op, op.output(0)) {}

  void Copy(const Tensor& source, const Runs& runs);
  // The walk's first operand is the source and its second the target, offset by `from` and `to`.
  void Copy(const Tensor& source, const Walk& walk, int from = 0, int to = 0);
  // The whole of a source as large as the target.
  void CopyAll(const Tensor& source) { Copy(source, {.length = target_.count()}); }
  // Sets every element to the first of `value`, or if that is null to zero or the empty string.
  void Fill(const Tensor* value);
  Status Finish();

 private:
  void CopyNarrowOrText(const Tensor& source, const Runs& runs);

  Tensor& target_;
  size_t element_size_;
  Status status_;
  Buffer texts_;  // A view of each string, since their offsets are only known at the end.
};

// All of the node's output 0 from one walk.
Status MoveToOutput(const OpContext& op, const Tensor& source, const Walk& walk, int from = 0);

Status ExpectSameType(const Tensor& a, const Tensor& b);
// A single value of the type of `like`.
Status ExpectScalarLike(const Tensor& value, const Tensor& like);

}  // namespace flatrun
