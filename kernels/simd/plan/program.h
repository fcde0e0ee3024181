#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/graph/weight_store.h"
#include "kernels/simd/plan/layer.h"

namespace flatrun::simd {

// A dense array that layers read or write.
struct Value {
  bool is_internal() const { return tensor == kAbsent; }

  uint64_t bytes = 0;
  int tensor = kAbsent;  // The subgraph's tensor that holds it, if it is not the delegate's own.
};

// A subset as layers, in an order in which they can run.
struct Program {
  std::vector<Value> values;
  std::vector<std::unique_ptr<Layer>> layers;
  std::vector<WeightStore::Entry> weights;  // That the layers point into.
};

}  // namespace flatrun::simd
