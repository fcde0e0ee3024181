#include <algorithm>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/layers/geometry.h"

namespace flatrun {
namespace {

// The output shape in input 0. It also checks that the filter and the input have this rank.
Result<Shape> ReadOutputShape(const OpContext& op, int rank) {
  const auto [sizes, filter, input] = op.inputs<3>();
  FLATRUN_TRY(ExpectRank(filter, rank));
  FLATRUN_TRY(ExpectRank(input, rank));
  if (sizes.count() != rank) return Invalid("output_shape {} must have {} values", sizes, rank);
  const Shape shape(Dims(sizes.data<int32_t>(), rank));
  FLATRUN_TRY(shape.Check());
  return shape;
}

// Completes `conv`, whose sliding was made for an input of the shape `output`.
Result<ConvGeometry> Reversed(const OpContext& op, ConvGeometry conv, Dims output, int activation) {
  const Tensor &input = op.input(conv.input), &filter = op.input(conv.filter);
  conv.input_channels = input.dims().back();
  conv.output_channels = filter.dim(conv.unit_axis);
  if (filter.dims().back() != conv.input_channels || output.back() != conv.output_channels ||
      output[0] != input.dim(0)) {
    return Invalid("filter {} cannot turn input {} into {}", filter, input, output);
  }
  // Several output sizes lead to one input size, and files hold others too: what overhangs is cut.
  FLATRUN_TRY(conv.sliding.SetOutputSizes(input.dims()));
  FLATRUN_TRY_ASSIGN(conv.activation, Activation::ClampOf(activation));
  return conv;
}

}  // namespace

Result<ConvGeometry> ReadTransposeConv(const OpContext& op) {
  const auto& options = op.options<schema::TransposeConvOptions>();
  FLATRUN_TRY_ASSIGN(const Shape output, ReadOutputShape(op, 4));
  ConvGeometry conv{.input = 2, .bias = 3};
  FLATRUN_TRY_ASSIGN(conv.sliding,
                     MakeSliding(options.padding(), output, op.input(1).dims().subspan(1, 2),
                                 Shape{options.stride_h(), options.stride_w()}));
  return Reversed(op, conv, output, options.fused_activation_function());
}

Result<ConvGeometry> ReadConv3DTranspose(const OpContext& op) {
  FLATRUN_TRY_ASSIGN(const Shape output, ReadOutputShape(op, 5));
  ConvGeometry conv{.input = 2, .bias = 3, .unit_axis = 3};
  FLATRUN_TRY_ASSIGN(conv.sliding, MakeSliding3D(op, output, op.input(1).dims()));
  return Reversed(op, conv, output,
                  op.options<schema::Conv3DOptions>().fused_activation_function());
}

Result<ConvGeometry> ReadFlexBackpropInput(const OpContext& op) {
  const auto [sizes, filter, input] = op.inputs<3>();
  const int rank = filter.rank() == 5 ? 5 : 4;
  FLATRUN_TRY(ExpectRank(filter, rank));
  FLATRUN_TRY(ExpectRank(input, rank));
  // The sizes may be those of the spatial axes alone.
  FLATRUN_TRY_ASSIGN(Shape output, ReadList(sizes));
  if (output.rank() == rank - 2) output = {input.dim(0), output.dims(), filter.dim(rank - 2)};
  FLATRUN_TRY(output.Check());
  ConvGeometry conv{.input = 2, .bias = 3, .unit_axis = rank - 2};
  FLATRUN_TRY_ASSIGN(conv.sliding,
                     MakeFlexSliding(op.node(), output, filter.dims().first(rank - 2)));
  if (conv.sliding.OutputShape(input.dims().back()) != input.shape()) {
    return Invalid("no convolution of {} by {} gives {}", output, filter, input);
  }
  return Reversed(op, conv, output, schema::ActivationFunctionType_NONE);
}

Result<ConvGeometry> ReadConvolution2DTransposeBias(const OpContext& op) {
  const auto [input, filter] = op.inputs<2>();
  FLATRUN_TRY(ExpectRank(input, 4));
  FLATRUN_TRY(ExpectRank(filter, 4));
  FLATRUN_TRY_ASSIGN(const auto options, ReadRawOptions(op.node(), 3));
  ConvGeometry conv{.sliding = {input.dim(0)}};
  Shape output{input.dim(0)};
  for (const int axis : {1, 2}) {
    const int size = input.dim(axis), taps = filter.dim(axis), stride = options[3 - axis];
    Window& window = conv.sliding.axes[axis];
    FLATRUN_TRY_ASSIGN(window, MakeWindow(schema::Padding_SAME, size, taps, stride));
    const bool same = options[0] == schema::Padding_SAME;
    const int cut = same ? std::max(taps - (size - 1) % stride - 1, 0) : 0;
    output.Append(int64_t{stride} * (size - 1) + taps - cut);
    window.input = output[axis];
    window.before = cut / 2;
  }
  output.Append(filter.dim(0));
  FLATRUN_TRY(output.Check());
  return Reversed(op, conv, output, schema::ActivationFunctionType_NONE);
}

}  // namespace flatrun
