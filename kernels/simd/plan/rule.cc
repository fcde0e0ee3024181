#include "kernels/simd/plan/rule.h"

#include "core/runtime/subgraph.h"
#include "kernels/simd/plan/coding.h"

namespace flatrun::simd {

bool IsConstant(const OpContext& op, const Subgraph& subgraph, int input) {
  return subgraph.tensor_state(op.node().inputs[input]).known == Known::kAtLoad;
}

const char* DeclineTypes(const OpContext& op, int inputs) {
  bool fits = HasCoding(op.output(0));
  for (int i = 0; i < inputs; ++i) fits &= HasCoding(op.input(i));
  return fits ? nullptr : "only float32 and per-tensor quantised types are tuned";
}

const char* DeclineFewIntegers(const Tensor& tensor) {
  return HasCoding(tensor) || tensor.count() >= 1024 ? nullptr : "it has only a few integers";
}

}  // namespace flatrun::simd
