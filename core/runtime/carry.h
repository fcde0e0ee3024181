#pragma once

#include <span>

#include "core/runtime/tensor.h"

namespace flatrun {

// A value that is an input of one run of a subgraph, and is then replaced by an output: a variable
// of a loop, or a cache that a model feeds itself. It is lent to the input and not copied, so a
// subgraph that updates it in place, or passes it on, costs nothing for its size.
struct Carried {
  Tensor* value;
  Tensor* input;         // Null if the subgraph does not read it. No two may share one.
  const Tensor* output;  // Null if the subgraph leaves it as it is.
};

// Before the run. After a failure nothing is lent.
Status LendToInputs(std::span<const Carried> all);
// After a run that succeeded.
Status TakeFromOutputs(std::span<const Carried> all);
// After one that did not.
void TakeBack(std::span<const Carried> all);

}  // namespace flatrun
