#include "kernels/simd/layers/rules.h"

#include "schema/codes_generated.h"

namespace flatrun::simd {

const Rule* RuleFor(const Node& node) {
  switch (node.op) {
    case schema::BuiltinOperator_DEQUANTIZE:
    case schema::BuiltinOperator_QUANTIZE:
    case schema::BuiltinOperator_RELU:
    case schema::BuiltinOperator_RELU6:
    case schema::BuiltinOperator_RELU_0_TO_1:
    case schema::BuiltinOperator_RELU_N1_TO_1:
      return &kRecodeRule;
    case schema::BuiltinOperator_EXPAND_DIMS:
    case schema::BuiltinOperator_RESHAPE:
    case schema::BuiltinOperator_SQUEEZE:
      return &kReshapeRule;
    default:
      return nullptr;
  }
}

}  // namespace flatrun::simd
