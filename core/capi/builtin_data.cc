#include "core/capi/builtin_data.h"

#include <bit>

#include "core/capi/tensor_description.h"
#include "core/graph/option_types.h"
#include "core/graph/options.h"

namespace flatrun::capi {
namespace {

// Neighbouring bools share a word.
int32_t Flags(bool first, bool second = false, bool third = false) {
  return std::bit_cast<int32_t>(std::array{first, second, third, false});
}

int32_t Real(float value) { return std::bit_cast<int32_t>(value); }

// TfLitePadding starts with "unknown".
int32_t Padding(int padding) { return padding + 1; }

int32_t TypeCode(int type) {
  return type >= 0 && type < kTypeCount ? CTypeOf(static_cast<Type>(type)) : kTfLiteNoType;
}

template <typename... Fields>
BuiltinData Words(Fields... fields) {
  return {static_cast<int32_t>(fields)...};
}

// Eight values, and then how many are used.
Result<BuiltinData> Counted(Dims values) {
  constexpr size_t kRoom = 8;
  if (values.size() > kRoom) return OverLimit("its options list more than {} axes", kRoom);
  BuiltinData data{};
  std::ranges::copy(values, data.begin());
  data[kRoom] = static_cast<int32_t>(values.size());
  return data;
}

}  // namespace

Result<BuiltinData> BuiltinDataOf(const Node& node) {
// The fields of a struct, from the table `o`.
#define FLATRUN_PARAMS(table, ...)                    \
  if (node.options.Holds<schema::table>()) {          \
    const auto& o = node.options.As<schema::table>(); \
    return __VA_ARGS__;                               \
  }
  // clang-format off
  FLATRUN_PARAMS(AddOptions, Words(o.fused_activation_function(), Flags(o.pot_scale_int16())))
  FLATRUN_PARAMS(SubOptions, Words(o.fused_activation_function(), Flags(o.pot_scale_int16())))
  FLATRUN_PARAMS(MulOptions, Words(o.fused_activation_function()))
  FLATRUN_PARAMS(DivOptions, Words(o.fused_activation_function()))
  FLATRUN_PARAMS(L2NormOptions, Words(o.fused_activation_function()))
  FLATRUN_PARAMS(Conv2DOptions, Words(Padding(o.padding()), o.stride_w(), o.stride_h(),
      o.fused_activation_function(), o.dilation_w_factor(), o.dilation_h_factor(),
      TypeCode(o.quantized_bias_type())))
  FLATRUN_PARAMS(DepthwiseConv2DOptions, Words(Padding(o.padding()), o.stride_w(), o.stride_h(),
      o.depth_multiplier(), o.fused_activation_function(), o.dilation_w_factor(),
      o.dilation_h_factor()))
  FLATRUN_PARAMS(TransposeConvOptions, Words(Padding(o.padding()), o.stride_w(), o.stride_h(),
      o.fused_activation_function(), TypeCode(o.quantized_bias_type())))
  FLATRUN_PARAMS(Pool2DOptions, Words(Padding(o.padding()), o.stride_w(), o.stride_h(),
      o.filter_width(), o.filter_height(), o.fused_activation_function()))
  FLATRUN_PARAMS(FullyConnectedOptions, Words(o.fused_activation_function(), o.weights_format(),
      Flags(o.keep_num_dims(), o.asymmetric_quantize_inputs()), TypeCode(o.quantized_bias_type())))
  FLATRUN_PARAMS(BatchMatMulOptions,
      Words(Flags(o.adj_x(), o.adj_y(), o.asymmetric_quantize_inputs())))
  FLATRUN_PARAMS(SoftmaxOptions, Words(Real(o.beta())))
  FLATRUN_PARAMS(LeakyReluOptions, Words(Real(o.alpha())))
  FLATRUN_PARAMS(GeluOptions, Words(Flags(o.approximate())))
  FLATRUN_PARAMS(ReducerOptions, Words(Flags(o.keep_dims())))
  FLATRUN_PARAMS(CumsumOptions, Words(Flags(o.exclusive(), o.reverse())))
  FLATRUN_PARAMS(ArgMaxOptions, Words(TypeCode(o.output_type())))
  FLATRUN_PARAMS(ArgMinOptions, Words(TypeCode(o.output_type())))
  FLATRUN_PARAMS(ShapeOptions, Words(TypeCode(o.out_type())))
  FLATRUN_PARAMS(CastOptions, Words(TypeCode(o.in_data_type()), TypeCode(o.out_data_type())))
  FLATRUN_PARAMS(ResizeBilinearOptions, Words(Flags(o.align_corners(), o.half_pixel_centers())))
  FLATRUN_PARAMS(ResizeNearestNeighborOptions,
      Words(Flags(o.align_corners(), o.half_pixel_centers())))
  FLATRUN_PARAMS(ConcatenationOptions, Words(o.axis(), o.fused_activation_function()))
  FLATRUN_PARAMS(GatherOptions, Words(o.axis(), o.batch_dims()))
  FLATRUN_PARAMS(OneHotOptions, Words(o.axis()))
  FLATRUN_PARAMS(PackOptions, Words(o.values_count(), o.axis()))
  FLATRUN_PARAMS(UnpackOptions, Words(o.num(), o.axis()))
  FLATRUN_PARAMS(SplitOptions, Words(o.num_splits()))
  FLATRUN_PARAMS(SplitVOptions, Words(o.num_splits()))
  FLATRUN_PARAMS(SpaceToDepthOptions, Words(o.block_size()))
  FLATRUN_PARAMS(DepthToSpaceOptions, Words(o.block_size()))
  FLATRUN_PARAMS(StridedSliceOptions, Words(o.begin_mask(), o.end_mask(), o.ellipsis_mask(),
      o.new_axis_mask(), o.shrink_axis_mask(), Flags(o.offset())))
  FLATRUN_PARAMS(ReshapeOptions, Counted(AsSpan(o.new_shape())))
  FLATRUN_PARAMS(SqueezeOptions, Counted(AsSpan(o.squeeze_dims())))
  // clang-format on
#undef FLATRUN_PARAMS
  if (!HasFields(node.options)) return BuiltinData{};
  return Unsupported("flatrun cannot hand its options to a kernel that is written in C");
}

}  // namespace flatrun::capi
