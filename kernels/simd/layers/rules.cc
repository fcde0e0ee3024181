#include "kernels/simd/layers/rules.h"

#include "schema/codes_generated.h"

namespace flatrun::simd {

const Rule* RuleFor(const Node& node) {
  switch (node.op) {
    case schema::BuiltinOperator_CONV_2D:
    case schema::BuiltinOperator_DEPTHWISE_CONV_2D:
      return &kConvRule;
    case schema::BuiltinOperator_BATCH_MATMUL:
    case schema::BuiltinOperator_FULLY_CONNECTED:
      return &kMatMulRule;
    case schema::BuiltinOperator_TRANSPOSE_CONV:
      return &kTransposedConvRule;
    case schema::BuiltinOperator_CUSTOM:
      return node.custom_name == "Convolution2DTransposeBias" ? &kTransposedConvRule : nullptr;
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
    case schema::BuiltinOperator_ADD:
    case schema::BuiltinOperator_DIV:
    case schema::BuiltinOperator_MAXIMUM:
    case schema::BuiltinOperator_MINIMUM:
    case schema::BuiltinOperator_MUL:
    case schema::BuiltinOperator_PRELU:
    case schema::BuiltinOperator_SQUARED_DIFFERENCE:
    case schema::BuiltinOperator_SUB:
      return &kBinaryRule;
    case schema::BuiltinOperator_ABS:
    case schema::BuiltinOperator_ELU:
    case schema::BuiltinOperator_EXP:
    case schema::BuiltinOperator_GELU:
    case schema::BuiltinOperator_HARD_SWISH:
    case schema::BuiltinOperator_LEAKY_RELU:
    case schema::BuiltinOperator_LOG:
    case schema::BuiltinOperator_LOGISTIC:
    case schema::BuiltinOperator_NEG:
    case schema::BuiltinOperator_RSQRT:
    case schema::BuiltinOperator_SQRT:
    case schema::BuiltinOperator_SQUARE:
    case schema::BuiltinOperator_TANH:
      return &kUnaryRule;
    case schema::BuiltinOperator_MIRROR_PAD:
    case schema::BuiltinOperator_PAD:
    case schema::BuiltinOperator_PADV2:
      return &kPadRule;
    case schema::BuiltinOperator_CONCATENATION:
    case schema::BuiltinOperator_PACK:
      return &kJoinRule;
    case schema::BuiltinOperator_SPLIT:
    case schema::BuiltinOperator_SPLIT_V:
    case schema::BuiltinOperator_UNPACK:
      return &kSplitRule;
    case schema::BuiltinOperator_DEPTH_TO_SPACE:
    case schema::BuiltinOperator_SLICE:
    case schema::BuiltinOperator_SPACE_TO_DEPTH:
    case schema::BuiltinOperator_STRIDED_SLICE:
    case schema::BuiltinOperator_TRANSPOSE:
      return &kViewRule;
    case schema::BuiltinOperator_MEAN:
    case schema::BuiltinOperator_REDUCE_MAX:
    case schema::BuiltinOperator_REDUCE_MIN:
    case schema::BuiltinOperator_SUM:
      return &kReduceRule;
    case schema::BuiltinOperator_MAX_POOL_2D:
      return &kMaxPoolRule;
    case schema::BuiltinOperator_AVERAGE_POOL_2D:
      return &kAveragePoolRule;
    case schema::BuiltinOperator_RESIZE_BILINEAR:
      return &kBilinearRule;
    case schema::BuiltinOperator_RESIZE_NEAREST_NEIGHBOR:
      return &kNearestRule;
    case schema::BuiltinOperator_SOFTMAX:
      return &kSoftmaxRule;
    case schema::BuiltinOperator_ARG_MAX:
      return &kArgMaxRule;
    default:
      return nullptr;
  }
}

}  // namespace flatrun::simd
