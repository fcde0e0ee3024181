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

Result<ConvGeometry> ReadFlexConv(const OpContext& op, int spatial_rank) {
  const auto [input, filter] = op.inputs<2>();
  FLATRUN_TRY(ExpectRank(filter, spatial_rank + 2));
  return Grouped(op, MakeFlexSliding(op.node(), input.dims(), filter.dims().first(spatial_rank)),
                 schema::ActivationFunctionType_NONE, spatial_rank + 1, filter.dim(spatial_rank));
}

// An empty list stands for `count` times `usual`.
Result<Shape> ReadSpatialList(const flatbuffers::Vector<int64_t>* list, const char* name, int count,
                              int usual) {
  FLATRUN_TRY_ASSIGN(Shape values, ReadList(list, name));
  if (values.rank() != 0 && values.rank() != count)
    return Invalid("{} must have {} values", name, count);
  while (values.rank() < count) values.Append(usual);
  return values;
}

bool IsChannelsLast(const schema::StablehloConvolutionOptions& options, int rank) {
  const auto counts_from = [&](const flatbuffers::Vector<int64_t>* list, int first) {
    Shape axes;
    while (axes.rank() < rank) axes.Append(first + axes.rank());
    return ReadList(list, "a list of axes").value == axes;
  };
  return counts_from(options.input_spatial_dimensions(), 1) &&
         counts_from(options.output_spatial_dimensions(), 1) &&
         counts_from(options.kernel_spatial_dimensions(), 0) &&
         options.input_batch_dimension() == 0 && options.output_batch_dimension() == 0 &&
         options.kernel_input_feature_dimension() == rank;
}

}  // namespace

Result<Sliding> MakeSliding3D(const OpContext& op, Dims input, Dims filter) {
  const auto& options = op.options<schema::Conv3DOptions>();
  return MakeSliding(
      options.padding(), input, filter.first(3),
      Shape{options.stride_d(), options.stride_h(), options.stride_w()},
      Shape{options.dilation_d_factor(), options.dilation_h_factor(), options.dilation_w_factor()});
}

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

Result<ConvGeometry> ReadFlexConv2D(const OpContext& op) { return ReadFlexConv(op, 2); }
Result<ConvGeometry> ReadFlexConv3D(const OpContext& op) { return ReadFlexConv(op, 3); }

Result<ConvGeometry> ReadFlexDepthwiseConv2D(const OpContext& op) {
  const auto [input, filter] = op.inputs<2>();
  FLATRUN_TRY(ExpectRank(filter, 4));
  ConvGeometry conv{.input_channels = filter.dim(2),
                    .output_channels = Count(filter.dims().last(2)),
                    .groups = filter.dim(2),
                    .unit_axis = 3};
  FLATRUN_TRY_ASSIGN(conv.sliding,
                     MakeFlexSliding(op.node(), input.dims(), filter.dims().first(2)));
  if (conv.groups > 0 && conv.groups == input.dim(3)) return conv;
  return Invalid("the channels of filter {} do not fit input {}", filter, input);
}

Result<ConvGeometry> ReadStablehloConvolution(const OpContext& op) {
  const auto [input, filter] = op.inputs<2>();
  const auto& options = op.options<schema::StablehloConvolutionOptions>();
  const int rank = input.rank() - 2;
  FLATRUN_TRY(ExpectRank(filter, input.rank()));
  if (rank < 1 || rank > 3 || !IsChannelsLast(options, rank)) {
    return Unsupported("its operands must be laid out as NHWC and HWIO, with 1 to 3 spatial axes");
  }
  const auto is_set = [](auto value) { return value != 0; };
  FLATRUN_TRY_ASSIGN(const Shape spread,
                     ReadSpatialList(options.lhs_dilation(), "lhs_dilation", rank, 1));
  if (std::ranges::count(spread.dims(), 1) != rank || options.batch_group_count() > 1 ||
      std::ranges::any_of(AsSpan(options.window_reversal()), is_set)) {
    return Unsupported("it has an lhs_dilation, a window_reversal or batch groups");
  }
  FLATRUN_TRY_ASSIGN(const Shape strides,
                     ReadSpatialList(options.window_strides(), "window_strides", rank, 1));
  FLATRUN_TRY_ASSIGN(const Shape dilations,
                     ReadSpatialList(options.rhs_dilation(), "rhs_dilation", rank, 1));
  FLATRUN_TRY_ASSIGN(const Shape padding,
                     ReadSpatialList(options.padding(), "padding", 2 * rank, 0));
  const auto sliding =
      MakePaddedSliding(padding, input.dims(), filter.dims().first(rank), strides, dilations);
  return Grouped(op, sliding, schema::ActivationFunctionType_NONE, rank + 1, filter.dim(rank));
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
