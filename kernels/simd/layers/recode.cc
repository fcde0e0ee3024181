// Nodes that keep their input's numbers, but for rounding and clamping.

#include "kernels/simd/layers/recode.h"

#include "kernels/simd/layers/rules.h"
#include "schema/codes_generated.h"

namespace flatrun::simd {
namespace {

void LowerRecode(const OpContext& op, Lowering& lowering) {
  const Tensor& output = op.output(0);
  if (op.node().op == schema::BuiltinOperator_DEQUANTIZE) {
    lowering.Define(output, {lowering.Read(op.input(0)), kReal});
  } else {
    lowering.DefineFrom(output, lowering.Find(op.input(0)),
                        ClampOf(op.node()).value_or(Activation{}));
  }
}

// The bytes stay where they are, under another name.
void LowerReshape(const OpContext& op, Lowering& lowering) {
  lowering.Define(op.output(0), FindStoredAs(op.input(0), op.output(0), lowering));
}

}  // namespace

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

std::optional<Activation> ClampOf(const Node& node) {
  switch (node.op) {
    case schema::BuiltinOperator_RELU:
      return Activation{.min = 0};
    case schema::BuiltinOperator_RELU6:
      return Activation{.min = 0, .max = 6};
    case schema::BuiltinOperator_RELU_0_TO_1:
      return Activation{.min = 0, .max = 1};
    case schema::BuiltinOperator_RELU_N1_TO_1:
      return Activation{.min = -1, .max = 1};
    default:
      return std::nullopt;
  }
}

const Rule kRecodeRule = {DeclineUncoded, LowerRecode};
const Rule kReshapeRule = {DeclineUncoded, LowerReshape, nullptr, /*keeps_coding=*/true};

}  // namespace flatrun::simd
