// Nodes that keep their input's numbers, but for rounding and clamping.

#include "kernels/simd/layers/recode.h"

#include "kernels/simd/layers/rules.h"
#include "kernels/simd/plan/lowering.h"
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
  const Tensor &input = op.input(0), &output = op.output(0);
  if (OwnCoding(input) == OwnCoding(output)) {
    lowering.Define(output, lowering.Find(input));
  } else {
    lowering.Define(output, {lowering.Read(input, OwnCoding(input)), OwnCoding(output)});
  }
}

const char* DeclineUncoded(const OpContext& op, const Subgraph& /*subgraph*/) {
  return DeclineTypes(op, 1);
}

}  // namespace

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
const Rule kReshapeRule = {DeclineUncoded, LowerReshape,
                           [](const OpContext&, const Tensor& input) { return OwnCoding(input); }};

}  // namespace flatrun::simd
