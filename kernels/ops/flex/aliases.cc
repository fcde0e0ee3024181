// The TensorFlow operators that have a builtin twin, and how each differs from it. Those whose
// operands are laid out otherwise, such as Conv2D, are registered beside the kernel that they
// share.

#include <cmath>

#include "kernels/ops/common/elements.h"
#include "kernels/ops/flex/alias.h"
#include "kernels/ops/flex/other_types.h"

namespace flatrun {
namespace {

// The extreme of no floats is an infinity, where LiteRT's is finite.
template <int kSign>
void FillEmptyExtreme(const OpContext& op) {
  Tensor& output = op.output(0);
  if (op.input(0).count() > 0 || !kFloatTypes.Has(output.type())) return;
  const float infinity = kSign * INFINITY;
  for (int i = 0; i < output.count(); ++i) WriteElements(output, i, std::span(&infinity, 1));
}

Status MakeScalar(const OpContext& op) { return op.SetOutput(0, op.output(0).type(), {}); }

}  // namespace

// Arithmetic.
FLATRUN_FLEX_ALIAS(Add, ADD, .otherwise = AddStrings);
FLATRUN_FLEX_ALIAS(AddV2, ADD);
FLATRUN_FLEX_ALIAS(AddN, ADD_N);
FLATRUN_FLEX_ALIAS(Sub, SUB);
FLATRUN_FLEX_ALIAS(Mul, MUL);
FLATRUN_FLEX_ALIAS(Div, DIV);
FLATRUN_FLEX_ALIAS(RealDiv, DIV);
FLATRUN_FLEX_ALIAS(TruncateDiv, DIV, .twin_types = kIntegerTypes, .otherwise = TruncateDivReals);
FLATRUN_FLEX_ALIAS(FloorDiv, FLOOR_DIV);
FLATRUN_FLEX_ALIAS(FloorMod, FLOOR_MOD);
FLATRUN_FLEX_ALIAS(Mod, STABLEHLO_REMAINDER);
FLATRUN_FLEX_ALIAS(TruncateMod, STABLEHLO_REMAINDER);
FLATRUN_FLEX_ALIAS(Maximum, MAXIMUM);
FLATRUN_FLEX_ALIAS(Minimum, MINIMUM);
FLATRUN_FLEX_ALIAS(SquaredDifference, SQUARED_DIFFERENCE);
FLATRUN_FLEX_ALIAS(Pow, POW, .otherwise = WidePow);
FLATRUN_FLEX_ALIAS(Atan2, ATAN2);

// Functions of one element.
FLATRUN_FLEX_ALIAS(Abs, ABS);
FLATRUN_FLEX_ALIAS(Neg, NEG, .otherwise = WideNeg);
FLATRUN_FLEX_ALIAS(Sign, SIGN, .twin_types = kIntegerTypes, .otherwise = SignKeepingNan);
FLATRUN_FLEX_ALIAS(Square, SQUARE, .otherwise = WideSquare);
FLATRUN_FLEX_ALIAS(Sqrt, SQRT, .otherwise = WideSqrt);
FLATRUN_FLEX_ALIAS(Rsqrt, RSQRT, .otherwise = WideRsqrt);
FLATRUN_FLEX_ALIAS(Floor, FLOOR);
FLATRUN_FLEX_ALIAS(Ceil, CEIL);
FLATRUN_FLEX_ALIAS(Round, ROUND, .twin_types = kFloatTypes, .otherwise = RoundIntegers);
FLATRUN_FLEX_ALIAS(Rint, ROUND);
FLATRUN_FLEX_ALIAS(Exp, EXP, .otherwise = WideExp);
FLATRUN_FLEX_ALIAS(Log, LOG, .otherwise = WideLog);
FLATRUN_FLEX_ALIAS(Sin, SIN, .otherwise = WideSin);
FLATRUN_FLEX_ALIAS(Cos, COS, .otherwise = WideCos);
FLATRUN_FLEX_ALIAS(Real, REAL);
FLATRUN_FLEX_ALIAS(Imag, IMAG);
FLATRUN_FLEX_ALIAS(ComplexAbs, COMPLEX_ABS);
FLATRUN_FLEX_ALIAS(Cast, CAST);
FLATRUN_FLEX_ALIAS(Bitcast, BITCAST);
FLATRUN_FLEX_ALIAS(Bucketize, BUCKETIZE, .options = BucketizeOptions);
FLATRUN_FLEX_ALIAS(FakeQuantWithMinMaxArgs, FAKE_QUANT, .options = FakeQuantOptions);
FLATRUN_FLEX_ALIAS(FakeQuantWithMinMaxVars, FAKE_QUANT, .options = FakeQuantFromInputsOptions,
                   .trailing_settings = 2);

// Activations.
FLATRUN_FLEX_ALIAS(Relu, RELU, .otherwise = WideRelu);
FLATRUN_FLEX_ALIAS(Relu6, RELU6, .twin_types = kFloatTypes, .otherwise = WideRelu6);
FLATRUN_FLEX_ALIAS(LeakyRelu, LEAKY_RELU, .options = LeakyReluOptions, .otherwise = WideLeakyRelu);
FLATRUN_FLEX_ALIAS(Elu, ELU, .otherwise = WideElu);
FLATRUN_FLEX_ALIAS(Sigmoid, LOGISTIC, .otherwise = WideSigmoid);
FLATRUN_FLEX_ALIAS(Tanh, TANH, .otherwise = WideTanh);
FLATRUN_FLEX_ALIAS(Softmax, SOFTMAX, .options = SoftmaxOptions, .otherwise = WideSoftmax);
FLATRUN_FLEX_ALIAS(LogSoftmax, LOG_SOFTMAX, .otherwise = WideSoftmax);
FLATRUN_FLEX_ALIAS(LRN, LOCAL_RESPONSE_NORMALIZATION, .options = ResponseNormalizationOptions);

// Comparisons, logic and bits.
FLATRUN_FLEX_ALIAS(Equal, EQUAL, .otherwise = CompareComplex);
FLATRUN_FLEX_ALIAS(NotEqual, NOT_EQUAL, .otherwise = CompareComplex);
FLATRUN_FLEX_ALIAS(Less, LESS);
FLATRUN_FLEX_ALIAS(LessEqual, LESS_EQUAL);
FLATRUN_FLEX_ALIAS(Greater, GREATER);
FLATRUN_FLEX_ALIAS(GreaterEqual, GREATER_EQUAL);
FLATRUN_FLEX_ALIAS(LogicalAnd, LOGICAL_AND);
FLATRUN_FLEX_ALIAS(LogicalOr, LOGICAL_OR);
FLATRUN_FLEX_ALIAS(LogicalNot, LOGICAL_NOT);
FLATRUN_FLEX_ALIAS(BitwiseAnd, STABLEHLO_AND);
FLATRUN_FLEX_ALIAS(BitwiseOr, STABLEHLO_OR);
FLATRUN_FLEX_ALIAS(BitwiseXor, BITWISE_XOR);
FLATRUN_FLEX_ALIAS(RightShift, RIGHT_SHIFT);
FLATRUN_FLEX_ALIAS(Select, SELECT, .otherwise = SelectStrings);
FLATRUN_FLEX_ALIAS(SelectV2, SELECT_V2, .otherwise = SelectStrings);

// Reductions and searches.
FLATRUN_FLEX_ALIAS(Sum, SUM, .options = ReducerOptions);
FLATRUN_FLEX_ALIAS(Mean, MEAN, .options = ReducerOptions);
FLATRUN_FLEX_ALIAS(Prod, REDUCE_PROD, .options = ReducerOptions);
FLATRUN_FLEX_ALIAS(Max, REDUCE_MAX, .options = ReducerOptions,
                   .amend_values = FillEmptyExtreme<-1>);
FLATRUN_FLEX_ALIAS(Min, REDUCE_MIN, .options = ReducerOptions, .amend_values = FillEmptyExtreme<1>);
FLATRUN_FLEX_ALIAS(Any, REDUCE_ANY, .options = ReducerOptions);
FLATRUN_FLEX_ALIAS(All, REDUCE_ALL, .options = ReducerOptions);
FLATRUN_FLEX_ALIAS(Cumsum, CUMSUM, .options = CumsumOptions);
FLATRUN_FLEX_ALIAS(Cumprod, CUMSUM, .options = CumsumOptions, .twin_types = {},
                   .otherwise = RunningProduct);
FLATRUN_FLEX_ALIAS(ArgMax, ARG_MAX);
FLATRUN_FLEX_ALIAS(ArgMin, ARG_MIN);
FLATRUN_FLEX_ALIAS(TopKV2, TOPK_V2);
FLATRUN_FLEX_ALIAS(Where, WHERE);
FLATRUN_FLEX_ALIAS(Unique, UNIQUE);
FLATRUN_FLEX_ALIAS(SegmentSum, SEGMENT_SUM);
FLATRUN_FLEX_ALIAS(UnsortedSegmentSum, UNSORTED_SEGMENT_SUM);
FLATRUN_FLEX_ALIAS(UnsortedSegmentProd, UNSORTED_SEGMENT_PROD);
FLATRUN_FLEX_ALIAS(UnsortedSegmentMax, UNSORTED_SEGMENT_MAX);
FLATRUN_FLEX_ALIAS(UnsortedSegmentMin, UNSORTED_SEGMENT_MIN);

// Layers and images.
FLATRUN_FLEX_ALIAS(MatMul, BATCH_MATMUL, .options = MatMulOptions, .twin_types = kFloatTypes,
                   .otherwise = ExactMatMul);
FLATRUN_FLEX_ALIAS(BatchMatMul, BATCH_MATMUL, .options = BatchMatMulOptions,
                   .twin_types = kFloatTypes, .otherwise = AdjointMatMul);
FLATRUN_FLEX_ALIAS(BatchMatMulV2, BATCH_MATMUL, .options = BatchMatMulOptions,
                   .twin_types = kFloatTypes, .otherwise = AdjointMatMul);
FLATRUN_FLEX_ALIAS(BatchMatMulV3, BATCH_MATMUL, .options = BatchMatMulOptions,
                   .twin_types = {kFloatTypes, Type::kInt8}, .otherwise = AdjointMatMul);
FLATRUN_FLEX_ALIAS(MaxPoolV2, MAX_POOL_2D, .options = PoolFromInputsOptions, .trailing_settings = 2,
                   .otherwise = WideMaxPool);
FLATRUN_FLEX_ALIAS(ResizeNearestNeighbor, RESIZE_NEAREST_NEIGHBOR, .options = ResizeNearestOptions);
FLATRUN_FLEX_ALIAS(ResizeBilinear, RESIZE_BILINEAR, .options = ResizeBilinearOptions,
                   .twin_types = Type::kFloat32, .otherwise = BilinearToFloat);
FLATRUN_FLEX_ALIAS(ResizeBicubic, RESIZE_BILINEAR, .options = ResizeBilinearOptions,
                   .twin_types = {}, .otherwise = BicubicToFloat);
FLATRUN_FLEX_ALIAS(RFFT2D, RFFT2D);

// Shapes.
FLATRUN_FLEX_ALIAS(Shape, SHAPE);
FLATRUN_FLEX_ALIAS(Rank, RANK);
FLATRUN_FLEX_ALIAS(BroadcastArgs, BROADCAST_ARGS);
FLATRUN_FLEX_ALIAS(Reshape, RESHAPE);
FLATRUN_FLEX_ALIAS(Squeeze, SQUEEZE, .options = SqueezeOptions);
FLATRUN_FLEX_ALIAS(ExpandDims, EXPAND_DIMS);
FLATRUN_FLEX_ALIAS(Identity, DENSIFY);
FLATRUN_FLEX_ALIAS(Snapshot, DENSIFY);
FLATRUN_FLEX_ALIAS(StopGradient, DENSIFY);
FLATRUN_FLEX_ALIAS(PreventGradient, DENSIFY);
FLATRUN_FLEX_ALIAS(Fill, FILL);
FLATRUN_FLEX_ALIAS(ZerosLike, ZEROS_LIKE);
FLATRUN_FLEX_ALIAS(Range, RANGE, .twin_types = kIndexTypes, .otherwise = RangeOfReals);

// Moving elements.
FLATRUN_FLEX_ALIAS(Concat, CONCATENATION, .options = ConcatAxisFirstOptions, .leading_settings = 1);
FLATRUN_FLEX_ALIAS(ConcatV2, CONCATENATION, .options = ConcatAxisLastOptions,
                   .trailing_settings = 1);
FLATRUN_FLEX_ALIAS(Pack, PACK, .options = PackOptions);
FLATRUN_FLEX_ALIAS(Unpack, UNPACK, .options = UnpackOptions);
FLATRUN_FLEX_ALIAS(Split, SPLIT, .options = SplitOptions);
FLATRUN_FLEX_ALIAS(SplitV, SPLIT_V, .options = SplitVOptions);
FLATRUN_FLEX_ALIAS(Slice, SLICE);
FLATRUN_FLEX_ALIAS(StridedSlice, STRIDED_SLICE, .options = StridedSliceOptions);
FLATRUN_FLEX_ALIAS(XlaDynamicUpdateSlice, DYNAMIC_UPDATE_SLICE);
FLATRUN_FLEX_ALIAS(Pad, PAD);
FLATRUN_FLEX_ALIAS(PadV2, PADV2);
FLATRUN_FLEX_ALIAS(MirrorPad, MIRROR_PAD, .options = MirrorPadOptions);
FLATRUN_FLEX_ALIAS(Tile, TILE);
FLATRUN_FLEX_ALIAS(BroadcastTo, BROADCAST_TO);
FLATRUN_FLEX_ALIAS(Transpose, TRANSPOSE);
FLATRUN_FLEX_ALIAS(ReverseV2, REVERSE_V2);
FLATRUN_FLEX_ALIAS(ReverseSequence, REVERSE_SEQUENCE, .options = ReverseSequenceOptions);
FLATRUN_FLEX_ALIAS(SpaceToDepth, SPACE_TO_DEPTH, .options = SpaceToDepthOptions);
FLATRUN_FLEX_ALIAS(DepthToSpace, DEPTH_TO_SPACE, .options = DepthToSpaceOptions);
FLATRUN_FLEX_ALIAS(SpaceToBatchND, SPACE_TO_BATCH_ND);
FLATRUN_FLEX_ALIAS(BatchToSpaceND, BATCH_TO_SPACE_ND);
FLATRUN_FLEX_ALIAS(MatrixDiag, MATRIX_DIAG);
FLATRUN_FLEX_ALIAS(MatrixSetDiag, MATRIX_SET_DIAG);
FLATRUN_FLEX_ALIAS(Gather, GATHER);
FLATRUN_FLEX_ALIAS(GatherV2, GATHER, .options = GatherOptions, .trailing_settings = 1);
FLATRUN_FLEX_ALIAS(GatherNd, GATHER_ND);
FLATRUN_FLEX_ALIAS(ScatterNd, SCATTER_ND);
FLATRUN_FLEX_ALIAS(SparseToDense, SPARSE_TO_DENSE);
FLATRUN_FLEX_ALIAS(OneHot, ONE_HOT, .options = OneHotOptions);

// Random numbers and resources.
FLATRUN_FLEX_ALIAS(RandomUniform, RANDOM_UNIFORM, .options = RandomOptions);
FLATRUN_FLEX_ALIAS(RandomStandardNormal, RANDOM_STANDARD_NORMAL, .options = RandomOptions);
FLATRUN_FLEX_ALIAS(Multinomial, MULTINOMIAL, .options = RandomOptions);
FLATRUN_FLEX_ALIAS(VarHandleOp, VAR_HANDLE, .options = VariableOptions);
FLATRUN_FLEX_ALIAS(ReadVariableOp, READ_VARIABLE);
FLATRUN_FLEX_ALIAS(AssignVariableOp, ASSIGN_VARIABLE);
FLATRUN_FLEX_ALIAS(HashTableV2, VAR_HANDLE, .options = TableOptions);
FLATRUN_FLEX_ALIAS(LookupTableImportV2, HASHTABLE_IMPORT);
FLATRUN_FLEX_ALIAS(InitializeTableV2, HASHTABLE_IMPORT);
FLATRUN_FLEX_ALIAS(LookupTableFindV2, HASHTABLE_FIND);
FLATRUN_FLEX_ALIAS(LookupTableSizeV2, HASHTABLE_SIZE, .amend_shapes = MakeScalar);

}  // namespace flatrun
