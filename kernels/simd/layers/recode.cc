#include "kernels/simd/layers/recode.h"

#include "kernels/simd/plan/rule.h"

namespace flatrun::simd {

const char* DeclineUncoded(const OpContext& op, const Subgraph& /*subgraph*/) {
  return DeclineTypes(op, 1);
}

const char* DeclineRescaled(const OpContext& op, const Subgraph& /*subgraph*/) {
  if (OwnCoding(op.input(0)) != OwnCoding(op.output(0))) return "its output has another scale";
  return DeclineTypes(op, 1);
}

Lowering::Held FindStoredAs(const Tensor& input, const Tensor& output, Lowering& lowering) {
  if (OwnCoding(input) == OwnCoding(output)) return lowering.Find(input);
  return {lowering.Read(input, OwnCoding(input)), OwnCoding(output)};
}

}  // namespace flatrun::simd
