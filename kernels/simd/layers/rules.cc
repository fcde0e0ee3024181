#include "kernels/simd/layers/rules.h"

#include "core/optimize/operators.h"
#include "kernels/ops/signal/fourier.h"
#include "schema/codes_generated.h"

namespace flatrun::simd {

const Rule* RuleFor(const Node& node, Description description) {
  if (const auto* map = description.As<Map>()) return map->is_view() ? &kViewRule : &kMapRule;
  if (const auto* elementwise = description.As<Elementwise>()) {
    return elementwise->function == Function::kOther ? nullptr : &kMapRule;
  }
  if (description.As<View>() != nullptr) return &kViewRule;
  if (description.As<Norm>() != nullptr) return &kNormRule;
  if (description.As<Attention>() != nullptr) return &kAttentionRule;
  if (description.As<RealFftGeometry>() != nullptr) return &kFourierRule;
  switch (node.op) {
    case schema::BuiltinOperator_CONV_2D:
    case schema::BuiltinOperator_CONV_3D:
    case schema::BuiltinOperator_DEPTHWISE_CONV_2D:
      return &kConvRule;
    case schema::BuiltinOperator_BATCH_MATMUL:
    case schema::BuiltinOperator_FULLY_CONNECTED:
      return &kMatMulRule;
    case schema::BuiltinOperator_TRANSPOSE_CONV:
      return &kTransposedConvRule;
    case schema::BuiltinOperator_CUSTOM:
      return node.custom_name == "Convolution2DTransposeBias" ? &kTransposedConvRule : nullptr;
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
    case schema::BuiltinOperator_GATHER:
      return &kGatherRule;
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
    case schema::BuiltinOperator_LOG_SOFTMAX:
    case schema::BuiltinOperator_SOFTMAX:
      return &kSoftmaxRule;
    case schema::BuiltinOperator_ARG_MAX:
    case schema::BuiltinOperator_ARG_MIN:
      return &kArgMaxRule;
    default:
      return nullptr;
  }
}

}  // namespace flatrun::simd
