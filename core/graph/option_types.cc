#include "core/graph/option_types.h"

#include <algorithm>

#include "core/graph/options.h"

namespace flatrun {
namespace {

struct OptionsType {
  uint16_t op, tag;
};

// The operators whose options have fields.
#define FLATRUN_OPTIONS(op, table) {schema::BuiltinOperator_##op, OptionsTag<schema::table>()}
constexpr OptionsType kOptionsTypes[] = {
    FLATRUN_OPTIONS(ADD, AddOptions),
    FLATRUN_OPTIONS(ARG_MAX, ArgMaxOptions),
    FLATRUN_OPTIONS(ARG_MIN, ArgMinOptions),
    FLATRUN_OPTIONS(AVERAGE_POOL_2D, Pool2DOptions),
    FLATRUN_OPTIONS(BATCH_MATMUL, BatchMatMulOptions),
    FLATRUN_OPTIONS(BIDIRECTIONAL_SEQUENCE_LSTM, BidirectionalSequenceLSTMOptions),
    FLATRUN_OPTIONS(BIDIRECTIONAL_SEQUENCE_RNN, BidirectionalSequenceRNNOptions),
    FLATRUN_OPTIONS(BUCKETIZE, BucketizeOptions),
    FLATRUN_OPTIONS(CALL, CallOptions),
    FLATRUN_OPTIONS(CALL_ONCE, CallOnceOptions),
    FLATRUN_OPTIONS(CAST, CastOptions),
    FLATRUN_OPTIONS(CONCATENATION, ConcatenationOptions),
    FLATRUN_OPTIONS(CONCAT_EMBEDDINGS, ConcatEmbeddingsOptions),
    FLATRUN_OPTIONS(CONV_2D, Conv2DOptions),
    FLATRUN_OPTIONS(CONV_3D, Conv3DOptions),
    FLATRUN_OPTIONS(CONV_3D_TRANSPOSE, Conv3DOptions),
    FLATRUN_OPTIONS(CUMSUM, CumsumOptions),
    FLATRUN_OPTIONS(DEPTHWISE_CONV_2D, DepthwiseConv2DOptions),
    FLATRUN_OPTIONS(DEPTH_TO_SPACE, DepthToSpaceOptions),
    FLATRUN_OPTIONS(DIV, DivOptions),
    FLATRUN_OPTIONS(EMBEDDING_LOOKUP_SPARSE, EmbeddingLookupSparseOptions),
    FLATRUN_OPTIONS(FAKE_QUANT, FakeQuantOptions),
    FLATRUN_OPTIONS(FULLY_CONNECTED, FullyConnectedOptions),
    FLATRUN_OPTIONS(GATHER, GatherOptions),
    FLATRUN_OPTIONS(GELU, GeluOptions),
    FLATRUN_OPTIONS(HASHTABLE, HashtableOptions),
    FLATRUN_OPTIONS(IF, IfOptions),
    FLATRUN_OPTIONS(L2_NORMALIZATION, L2NormOptions),
    FLATRUN_OPTIONS(L2_POOL_2D, Pool2DOptions),
    FLATRUN_OPTIONS(LEAKY_RELU, LeakyReluOptions),
    FLATRUN_OPTIONS(LOCAL_RESPONSE_NORMALIZATION, LocalResponseNormalizationOptions),
    FLATRUN_OPTIONS(LSH_PROJECTION, LSHProjectionOptions),
    FLATRUN_OPTIONS(LSTM, LSTMOptions),
    FLATRUN_OPTIONS(MAX_POOL_2D, Pool2DOptions),
    FLATRUN_OPTIONS(MEAN, ReducerOptions),
    FLATRUN_OPTIONS(MIRROR_PAD, MirrorPadOptions),
    FLATRUN_OPTIONS(MUL, MulOptions),
    FLATRUN_OPTIONS(MULTINOMIAL, RandomOptions),
    FLATRUN_OPTIONS(ONE_HOT, OneHotOptions),
    FLATRUN_OPTIONS(PACK, PackOptions),
    FLATRUN_OPTIONS(RANDOM_STANDARD_NORMAL, RandomOptions),
    FLATRUN_OPTIONS(RANDOM_UNIFORM, RandomOptions),
    FLATRUN_OPTIONS(REDUCE_ALL, ReducerOptions),
    FLATRUN_OPTIONS(REDUCE_ANY, ReducerOptions),
    FLATRUN_OPTIONS(REDUCE_MAX, ReducerOptions),
    FLATRUN_OPTIONS(REDUCE_MIN, ReducerOptions),
    FLATRUN_OPTIONS(REDUCE_PROD, ReducerOptions),
    FLATRUN_OPTIONS(REDUCE_WINDOW, ReduceWindowOptions),
    FLATRUN_OPTIONS(RESHAPE, ReshapeOptions),
    FLATRUN_OPTIONS(RESIZE_BILINEAR, ResizeBilinearOptions),
    FLATRUN_OPTIONS(RESIZE_NEAREST_NEIGHBOR, ResizeNearestNeighborOptions),
    FLATRUN_OPTIONS(REVERSE_SEQUENCE, ReverseSequenceOptions),
    FLATRUN_OPTIONS(RNN, RNNOptions),
    FLATRUN_OPTIONS(SHAPE, ShapeOptions),
    FLATRUN_OPTIONS(SKIP_GRAM, SkipGramOptions),
    FLATRUN_OPTIONS(SOFTMAX, SoftmaxOptions),
    FLATRUN_OPTIONS(SPACE_TO_DEPTH, SpaceToDepthOptions),
    FLATRUN_OPTIONS(SPARSE_TO_DENSE, SparseToDenseOptions),
    FLATRUN_OPTIONS(SPLIT, SplitOptions),
    FLATRUN_OPTIONS(SPLIT_V, SplitVOptions),
    FLATRUN_OPTIONS(SQUEEZE, SqueezeOptions),
    FLATRUN_OPTIONS(STABLEHLO_BROADCAST_IN_DIM, StablehloBroadcastInDimOptions),
    FLATRUN_OPTIONS(STABLEHLO_CASE, StablehloCaseOptions),
    FLATRUN_OPTIONS(STABLEHLO_COMPARE, StablehloCompareOptions),
    FLATRUN_OPTIONS(STABLEHLO_COMPOSITE, StableHLOCompositeOptions),
    FLATRUN_OPTIONS(STABLEHLO_CONCATENATE, StablehloConcatenateOptions),
    FLATRUN_OPTIONS(STABLEHLO_CONVOLUTION, StablehloConvolutionOptions),
    FLATRUN_OPTIONS(STABLEHLO_CUSTOM_CALL, StablehloCustomCallOptions),
    FLATRUN_OPTIONS(STABLEHLO_DOT_GENERAL, StablehloDotGeneralOptions),
    FLATRUN_OPTIONS(STABLEHLO_DYNAMIC_SLICE, StablehloDynamicSliceOptions),
    FLATRUN_OPTIONS(STABLEHLO_GATHER, StablehloGatherOptions),
    FLATRUN_OPTIONS(STABLEHLO_IOTA, StablehloIotaOptions),
    FLATRUN_OPTIONS(STABLEHLO_PAD, StablehloPadOptions),
    FLATRUN_OPTIONS(STABLEHLO_REDUCE, StablehloReduceOptions),
    FLATRUN_OPTIONS(STABLEHLO_REDUCE_WINDOW, StablehloReduceWindowOptions),
    FLATRUN_OPTIONS(STABLEHLO_RNG_BIT_GENERATOR, StablehloRngBitGeneratorOptions),
    FLATRUN_OPTIONS(STABLEHLO_SCATTER, StablehloScatterOptions),
    FLATRUN_OPTIONS(STABLEHLO_SLICE, StablehloSliceOptions),
    FLATRUN_OPTIONS(STABLEHLO_SORT, StablehloSortOptions),
    FLATRUN_OPTIONS(STABLEHLO_TRANSPOSE, StablehloTransposeOptions),
    FLATRUN_OPTIONS(STABLEHLO_WHILE, StablehloWhileOptions),
    FLATRUN_OPTIONS(STRIDED_SLICE, StridedSliceOptions),
    FLATRUN_OPTIONS(SUB, SubOptions),
    FLATRUN_OPTIONS(SUM, ReducerOptions),
    FLATRUN_OPTIONS(SVDF, SVDFOptions),
    FLATRUN_OPTIONS(TRANSPOSE_CONV, TransposeConvOptions),
    FLATRUN_OPTIONS(UNIDIRECTIONAL_SEQUENCE_LSTM, UnidirectionalSequenceLSTMOptions),
    FLATRUN_OPTIONS(UNIDIRECTIONAL_SEQUENCE_RNN, SequenceRNNOptions),
    FLATRUN_OPTIONS(UNIQUE, UniqueOptions),
    FLATRUN_OPTIONS(UNPACK, UnpackOptions),
    FLATRUN_OPTIONS(VAR_HANDLE, VarHandleOptions),
    FLATRUN_OPTIONS(WHILE, WhileOptions),
};
#undef FLATRUN_OPTIONS

// Null for a table of a newer schema.
const char* NameOfTable(int tag) {
  const int second = tag - Options::kSecondUnion;
  if (second < 0) {
    return tag > schema::BuiltinOptions_MAX ? nullptr : schema::EnumNamesBuiltinOptions()[tag];
  }
  return second > schema::BuiltinOptions2_MAX ? nullptr
                                              : schema::EnumNamesBuiltinOptions2()[second];
}

}  // namespace

bool HasFields(const Options& options) {
  return std::ranges::count(kOptionsTypes, options.tag, &OptionsType::tag) > 0;
}

Status CheckOptionsType(const Node& node) {
  const int tag = node.options.tag;
  // A newer operator is reported as missing.
  if (tag == 0 || node.op > schema::BuiltinOperator_MAX) return Ok();
  const char* given = NameOfTable(tag);
  const auto* own = std::ranges::find(kOptionsTypes, node.op, &OptionsType::op);
  if (own != std::end(kOptionsTypes)) {
    if (own->tag == tag) return Ok();
    return Invalid("the options of {} are {}, not {}", node.OpName(),
                   given == nullptr ? "of an unknown type" : given, NameOfTable(own->tag));
  }
  // Tables with no fields say nothing, so one is as good as another.
  if (given != nullptr && !HasFields(node.options)) return Ok();
  return Invalid("the options of {} are {}, but it takes none", node.OpName(),
                 given == nullptr ? "of an unknown type" : given);
}

}  // namespace flatrun
