#pragma once

#include "core/runtime/subgraph.h"

namespace flatrun::test {

// How far rounding may part two correct results of a graph that has run with all results exposed.
class Rounding {
 public:
  explicit Rounding(Subgraph& graph);

  bool Explains(const Tensor& result, const Tensor& other) const;

 private:
  // Of the real values that the graph's tensors hold. Infinite if one is NaN.
  double largest_ = 1;
};

}  // namespace flatrun::test
