#pragma once

#include "kernels/ops/common/domain.h"
#include "kernels/ops/common/lanes.h"
#include "kernels/ops/op.h"

namespace flatrun {

// values[i] = f(values[i]). `parameter` comes from the operator's options.
using UnaryLoop = void (*)(void* values, int count, float parameter);

template <typename T, T (*kFunction)(T)>
void Each(void* values, int count, float /*parameter*/) {
  T* x = static_cast<T*>(values);
  for (int i = 0; i < count; ++i) x[i] = kFunction(x[i]);
}

template <auto kFunction>
void EachLanes(void* values, int count, float /*parameter*/) {
  auto* x = static_cast<float*>(values);
  MapLanes(x, x, count, kFunction);
}

// One row of the table of unary operators.
struct UnaryRule {
  Loops<UnaryLoop> loops;
  Elementwise meaning;
  float (*parameter)(const OpContext& op);
  bool is_logical;  // It takes bools, and nothing else.
};

struct Unary {
  const UnaryRule* rule;
  Domain domain;
  Elementwise elementwise = rule->meaning;
  Buffer table;  // Of an 8-bit type: the result for each byte.

  Signature signature() const;
  Description description() const { return &elementwise; }
  Status Prepare(OpContext& op);
  Status Run(OpContext& op) const;

 private:
  Status FillTable(const OpContext& op);
  void Map(const Tensor& input, Tensor& output, int first, int count) const;
};

}  // namespace flatrun
