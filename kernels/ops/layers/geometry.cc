#include "kernels/ops/layers/geometry.h"

#include <algorithm>
#include <cstring>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"

namespace flatrun {
namespace {

// `group_channels` is how many input channels each output channel reads.
Result<ConvGeometry> Grouped(const OpContext& op, const Result<Sliding>& sliding, int activation,
                             int unit_axis, int group_channels) {
  FLATRUN_TRY(sliding.status);
  const auto [input, filter] = op.inputs<2>();
  ConvGeometry conv{sliding.value, input.dims().back(), filter.dim(unit_axis)};
  conv.unit_axis = unit_axis;
  conv.groups = conv.input_channels / std::max(group_channels, 1);
  if (conv.groups == 0 || conv.groups * group_channels != conv.input_channels ||
      conv.output_channels % conv.groups != 0) {
    return Invalid("the channels of filter {} do not fit input {}", filter, input);
  }
  FLATRUN_TRY_ASSIGN(conv.activation, Activation::ClampOf(activation));
  return conv;
}

template <typename Table>
Result<ConvGeometry> Read2D(const OpContext& op, int unit_axis, int group_channels) {
  const auto& options = op.options<Table>();
  const auto sliding =
      MakeSliding(options.padding(), op.input(0).dims(), op.input(1).dims().subspan(1, 2),
                  Shape{options.stride_h(), options.stride_w()},
                  Shape{options.dilation_h_factor(), options.dilation_w_factor()});
  return Grouped(op, sliding, options.fused_activation_function(), unit_axis, group_channels);
}

Result<Sliding> MakeSliding3D(const OpContext& op, Dims input, Dims filter) {
  const auto& options = op.options<schema::Conv3DOptions>();
  return MakeSliding(
      options.padding(), input, filter.first(3),
      Shape{options.stride_d(), options.stride_h(), options.stride_w()},
      Shape{options.dilation_d_factor(), options.dilation_h_factor(), options.dilation_w_factor()});
}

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

Result<ConvGeometry> ReadConv2D(const OpContext& op) {
  FLATRUN_TRY(ExpectRank(op.input(1), 4));
  return Read2D<schema::Conv2DOptions>(op, 0, op.input(1).dim(3));
}

// The shapes give the depth multiplier: the option is wrong in some files.
Result<ConvGeometry> ReadDepthwiseConv2D(const OpContext& op) {
  const Tensor& filter = op.input(1);
  FLATRUN_TRY(ExpectRank(filter, 4));
  if (filter.dim(0) != 1) return Invalid("filter {} must start with a dimension of 1", filter);
  return Read2D<schema::DepthwiseConv2DOptions>(op, 3, 1);
}

Result<ConvGeometry> ReadConv3D(const OpContext& op) {
  const auto [input, filter] = op.inputs<2>();
  FLATRUN_TRY(ExpectRank(filter, 5));
  return Grouped(op, MakeSliding3D(op, input.dims(), filter.dims()),
                 op.options<schema::Conv3DOptions>().fused_activation_function(), 4, filter.dim(3));
}

Result<ConvGeometry> ReadFlexConv(const OpContext& op, int spatial_rank) {
  const auto [input, filter] = op.inputs<2>();
  FLATRUN_TRY(ExpectRank(filter, spatial_rank + 2));
  return Grouped(op, MakeFlexSliding(op.node(), input.dims(), filter.dims().first(spatial_rank)),
                 schema::ActivationFunctionType_NONE, spatial_rank + 1, filter.dim(spatial_rank));
}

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

Result<PoolGeometry> ReadPool2D(const OpContext& op) {
  const auto& options = op.options<schema::Pool2DOptions>();
  PoolGeometry pool;
  FLATRUN_TRY_ASSIGN(pool.sliding,
                     MakeSliding(options.padding(), op.input(0).dims(),
                                 Shape{options.filter_height(), options.filter_width()},
                                 Shape{options.stride_h(), options.stride_w()}));
  FLATRUN_TRY_ASSIGN(pool.activation, Activation::ClampOf(options.fused_activation_function()));
  return pool;
}

Result<std::array<int, 6>> ReadRawOptions(const Node& node, size_t words) {
  std::array<int, 6> options{};
  const size_t bytes = words * sizeof(int32_t), given = node.custom_options.size();
  if (given < bytes) return Invalid("its options take {} bytes, not {}", bytes, given);
  std::memcpy(options.data(), node.custom_options.data(), bytes);
  if (options[0] != 1 && options[0] != 2) return Invalid("padding {} is unknown", options[0]);
  options[0] = options[0] == 1 ? schema::Padding_SAME : schema::Padding_VALID;
  return options;
}

}  // namespace flatrun
