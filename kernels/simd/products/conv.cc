// CONV_2D, DEPTHWISE_CONV_2D and CONV_3D: which way each one runs.

#include "kernels/simd/products/conv.h"

#include "kernels/ops/layers/geometry.h"
#include "kernels/simd/layers/resize.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/products/dense.h"
#include "schema/codes_generated.h"

namespace flatrun::simd {
namespace {

Conv ConvOf(const OpContext& op, const ConvGeometry& geometry) {
  return {&op.input(0),
          &op.input(1),
          op.optional_input(2),
          geometry.sliding.axes[0],
          geometry.sliding.rows(),
          geometry.sliding.columns(),
          geometry.sliding.batch,
          geometry.groups,
          geometry.output_channels,
          geometry.unit_axis != 0,
          !kFloatTypes.Has(op.input(1).type())};
}

bool IsDepthwise(const Conv& conv) {
  return conv.groups >= 4 && conv.groups == conv.input_channels() &&
         conv.groups == conv.output_channels;
}

bool IsPointwise(const Conv& conv) {
  const auto keeps = [](const Window& window) {
    return window.taps == 1 && window.before == 0 && window.output == window.input &&
           (window.stride == 1 || window.input == 1);
  };
  return conv.groups == 1 && keeps(conv.planes) && keeps(conv.rows) && keeps(conv.columns);
}

// Layers step through, and may write out, an image with all the padding that its window and its
// stride reach.
bool ReachesTooFar(const ConvGeometry& geometry) {
  constexpr double kSmallBytes = 32 << 20;
  double own = 1.0 * sizeof(float) * geometry.input_channels, reached = own;
  for (const Window& axis : geometry.sliding.axes) {
    own *= axis.input;
    reached *= 1.0 * axis.input + std::max(axis.Span(), axis.dilation) - 1 + axis.stride - 1;
  }
  return reached > std::clamp<double>(16 * own, kSmallBytes, kMaxTensorSize);
}

const char* Decline(const OpContext& op, const Subgraph& subgraph) {
  const ConvGeometry& geometry = ConvGeometryOf(op);
  if (geometry.sliding.taps() > kMostSegments) return "its filter is too large";
  if (geometry.sliding.rank == 3 && geometry.groups > 1) return "it is 3-D and has groups";
  if (ReachesTooFar(geometry)) return "its window reaches too far";
  if (const char* why = DeclineTypes(op, 1)) return why;
  return DeclineWeights(op, subgraph, 1, 2);
}

// conv(upsample(x)) -> upsample(conv(x)): both are linear, and a blend's weights sum to 1.
bool LowerBeforeUpsampling(const OpContext& op, Conv conv, const Activation& activation,
                           Lowering& lowering) {
  const Operation* producer =
      lowering.Producer(*conv.input, schema::BuiltinOperator_RESIZE_BILINEAR);
  if (producer == nullptr) return false;
  const OpContext* resize = &lowering.subgraph().node(producer->node).op;
  if (!IsPointwise(conv) || conv.weights->type() != Type::kFloat32 ||
      resize->input(0).count() > conv.input->count() / 2 ||
      conv.output_channels / 2 > conv.input_channels()) {
    return false;
  }
  conv.input = &resize->input(0);
  MatrixSpec spec = MatrixOf(conv);
  spec.rows = conv.input->count() / conv.input_channels();
  const int small = AddDense(op, spec, conv.input->dim(2), Epilogue{}, lowering);
  const Epilogue epilogue = *TakeEpilogue(op, activation, Fuse::kUniform, lowering);
  epilogue.Define(lowering,
                  AddBilinear(*resize, {small}, conv.output_channels, epilogue.finish, lowering));
  return true;
}

void Lower(const OpContext& op, Lowering& lowering) {
  const ConvGeometry& geometry = ConvGeometryOf(op);
  Conv conv = ConvOf(op, geometry);
  conv.has_integer_weights =
      !kFloatTypes.Has(StoredWeights(op, *conv.weights, lowering.subgraph()).tensor().type());
  // The optimiser may have taken a PAD away.
  conv.input = &lowering.input(0);
  for (const int axis : {0, 1}) {
    Window& window = axis == 0 ? conv.rows : conv.columns;
    window.before += lowering.operation().padding[axis];
    window.input = conv.input->dim(conv.input->rank() - 3 + axis);
  }
  if (LowerBeforeUpsampling(op, conv, geometry.activation, lowering)) return;
  const std::optional<Epilogue> epilogue =
      TakeEpilogue(op, geometry.activation,
                   conv.groups == 1 ? Fuse::kActivationsAndAdd : Fuse::kActivations, lowering);
  if (!epilogue) return;
  const Winograd winograd = ChooseWinograd(op, conv);
  int value = 0;
  if (IsDepthwise(conv)) {
    value = AddDepthwiseConv(op, conv, *epilogue, lowering);
  } else if (IsPointwise(conv)) {
    // Whole image rows, so that bands end where those of the layers around it do.
    const int unit = conv.output_lines() >= 4 ? conv.columns.output : 1;
    value = AddDense(op, MatrixOf(conv), unit, *epilogue, lowering);
  } else if (winograd.side > 0 && (epilogue->residual == kAbsent ||
                                   epilogue->residual_columns == conv.output_channels)) {
    value = AddWinogradConv(op, conv, winograd, *epilogue, lowering);
  } else {
    value = AddDirectConv(op, conv, *epilogue, lowering);
  }
  epilogue->Define(lowering, value);
}

Coding Reads(const OpContext& op, const Tensor& input) {
  const Conv conv = ConvOf(op, ConvGeometryOf(op));
  if (IsDepthwise(conv)) return kReal;
  const auto [side, arithmetic] = ChooseWinograd(op, conv);
  return InputCoding(input, side > 0 ? arithmetic : ChooseArithmetic(op, MatrixOf(conv)));
}

}  // namespace

MatrixSpec MatrixOf(const Conv& conv) {
  MatrixShape shape = {
      .order = conv.has_outputs_last ? MatrixShape::kBySteps : MatrixShape::kByColumns,
      .groups = conv.groups,
      .columns = conv.output_channels / conv.groups,
      .segments = conv.planes.taps * conv.rows.taps * conv.columns.taps,
      .segment_length = conv.input_channels() / conv.groups};
  // Taps that are neighbours in memory make one segment.
  const auto join = [&](const Window& window) {
    if (conv.groups > 1 || window.dilation > 1) return;
    shape.segments /= window.taps;
    shape.segment_length *= window.taps;
  };
  const Window& columns = conv.columns;
  const bool spans_line = columns.taps == columns.input && columns.Span() == columns.input &&
                          columns.before == 0 && columns.output == 1;
  join(columns);
  if (spans_line) join(conv.rows);
  return {conv.input,
          conv.weights,
          conv.bias,
          shape,
          /*may_quantize_input=*/!conv.has_outputs_last,
          int64_t{conv.output_lines()} * conv.columns.output};
}

QuantizedImages ReadImages(const Conv& conv, Arithmetic arithmetic, const Levels& levels,
                           Lowering& lowering) {
  const Tensor& input = *conv.input;
  if (input.type() != Type::kFloat32 || arithmetic == Arithmetic::kFloat)
    return {lowering.Read(input, InputCoding(input, arithmetic)), kAbsent};
  return AddQuantizedImages(lowering, lowering.Read(input), conv.batch, conv.rows.input,
                            conv.columns.input * conv.input_channels(), levels);
}

Range RowsRead(const Window& rows, Range output_rows) {
  const auto read = [&](int row, int reach) {
    return row / rows.output * rows.input +
           std::clamp(rows.Start(row % rows.output) + reach, 0, rows.input);
  };
  return {read(output_rows.begin, 0), read(output_rows.end - 1, rows.Span())};
}

const Rule kConvRule = {Decline, Lower, Reads};

}  // namespace flatrun::simd
