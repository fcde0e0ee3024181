#include "kernels/ops/flex/alias_options.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"

namespace flatrun::flex {
namespace {

template <typename Create, typename... Fields>
Options Make(OptionsSource& from, Create create, Fields... fields) {
  return MakeOptions(from.builder, create(from.builder, fields...));
}

// It saturates, so that the twin refuses what is too large.
int Int(const OptionsSource& from, const char* name, int absent = 0) {
  return static_cast<int>(
      std::clamp<int64_t>(from.attributes.Int(name, absent), INT32_MIN, INT32_MAX));
}

Result<int> ReadAxis(const OptionsSource& from, int input) {
  const Tensor& axis = from.op.input(input);
  if (!kIndexTypes.Has(axis.type())) return Invalid("the axis {} must be an integer", axis);
  return ReadInteger(axis);
}

Status ExpectChannelsLast(const OptionsSource& from) {
  const std::string_view format = from.attributes.Text("data_format", "NHWC");
  return format == "NHWC" ? Ok() : Unsupported("data_format {} has channels first", format);
}

Result<Options> Concatenation(OptionsSource& from, int axis_input) {
  FLATRUN_TRY_ASSIGN(const int axis, ReadAxis(from, axis_input));
  return Make(from, schema::CreateConcatenationOptions, axis, schema::ActivationFunctionType_NONE);
}

Options FakeQuantBetween(OptionsSource& from, float min, float max) {
  return Make(from, schema::CreateFakeQuantOptions, min, max, Int(from, "num_bits", 8),
              from.attributes.Bool("narrow_range"));
}

// A resource with no shared_name goes by its node's name.
Options Resource(OptionsSource& from, std::string_view container) {
  const std::string_view shared = from.attributes.Text("shared_name");
  const std::string_view name = shared.empty() ? from.attributes.node_name() : shared;
  const auto text = [&](std::string_view it) { return from.builder.CreateString(std::string(it)); };
  return Make(from, schema::CreateVarHandleOptions, text(container), text(name));
}

}  // namespace

Result<Options> ReducerOptions(OptionsSource& from) {
  return Make(from, schema::CreateReducerOptions, from.attributes.Bool("keep_dims"));
}

Result<Options> CumsumOptions(OptionsSource& from) {
  return Make(from, schema::CreateCumsumOptions, from.attributes.Bool("exclusive"),
              from.attributes.Bool("reverse"));
}

Result<Options> SoftmaxOptions(OptionsSource& from) {
  return Make(from, schema::CreateSoftmaxOptions, 1.0F);
}

Result<Options> LeakyReluOptions(OptionsSource& from) {
  return Make(from, schema::CreateLeakyReluOptions, from.attributes.Float("alpha", 0.2F));
}

Result<Options> ResponseNormalizationOptions(OptionsSource& from) {
  const FlexAttributes& attributes = from.attributes;
  return Make(from, schema::CreateLocalResponseNormalizationOptions, Int(from, "depth_radius", 5),
              attributes.Float("bias", 1), attributes.Float("alpha", 1),
              attributes.Float("beta", 0.5F));
}

Result<Options> MatMulOptions(OptionsSource& from) {
  for (const int i : {0, 1}) FLATRUN_TRY(ExpectRank(from.op.input(i), 2));
  return Make(from, schema::CreateBatchMatMulOptions, from.attributes.Bool("transpose_a"),
              from.attributes.Bool("transpose_b"), false);
}

Result<Options> BatchMatMulOptions(OptionsSource& from) {
  return Make(from, schema::CreateBatchMatMulOptions, from.attributes.Bool("adj_x"),
              from.attributes.Bool("adj_y"), false);
}

Result<Options> PoolFromInputsOptions(OptionsSource& from) {
  FLATRUN_TRY(ExpectChannelsLast(from));
  std::array<Shape, 2> lists;
  for (const int i : {0, 1}) {
    if (!kIndexTypes.Has(from.op.input(1 + i).type()))
      return Invalid("{} must hold integers", from.op.input(1 + i));
    FLATRUN_TRY_ASSIGN(lists[i], ReadList(from.op.input(1 + i), 4));
    if (lists[i][0] != 1 || lists[i][3] != 1)
      return Unsupported("{} must start and end with 1", lists[i]);
  }
  const auto& [size, strides] = lists;
  const std::string_view padding = from.attributes.Text("padding");
  if (padding != "SAME" && padding != "VALID") return Invalid("padding {} is unknown", padding);
  return Make(from, schema::CreatePool2DOptions,
              padding == "SAME" ? schema::Padding_SAME : schema::Padding_VALID, strides[2],
              strides[1], size[2], size[1], schema::ActivationFunctionType_NONE);
}

Result<Options> ResizeBilinearOptions(OptionsSource& from) {
  return Make(from, schema::CreateResizeBilinearOptions, from.attributes.Bool("align_corners"),
              from.attributes.Bool("half_pixel_centers"));
}

Result<Options> ResizeNearestOptions(OptionsSource& from) {
  return Make(from, schema::CreateResizeNearestNeighborOptions,
              from.attributes.Bool("align_corners"), from.attributes.Bool("half_pixel_centers"));
}

Result<Options> SpaceToDepthOptions(OptionsSource& from) {
  FLATRUN_TRY(ExpectChannelsLast(from));
  return Make(from, schema::CreateSpaceToDepthOptions, Int(from, "block_size"));
}

Result<Options> DepthToSpaceOptions(OptionsSource& from) {
  FLATRUN_TRY(ExpectChannelsLast(from));
  return Make(from, schema::CreateDepthToSpaceOptions, Int(from, "block_size"));
}

Result<Options> ConcatAxisFirstOptions(OptionsSource& from) { return Concatenation(from, 0); }

Result<Options> ConcatAxisLastOptions(OptionsSource& from) {
  return Concatenation(from, from.op.input_count() - 1);
}

Result<Options> PackOptions(OptionsSource& from) {
  return Make(from, schema::CreatePackOptions, from.op.input_count(), Int(from, "axis"));
}

Result<Options> UnpackOptions(OptionsSource& from) {
  return Make(from, schema::CreateUnpackOptions, from.op.output_count(), Int(from, "axis"));
}

Result<Options> SplitOptions(OptionsSource& from) {
  return Make(from, schema::CreateSplitOptions, from.op.output_count());
}

Result<Options> SplitVOptions(OptionsSource& from) {
  return Make(from, schema::CreateSplitVOptions, from.op.output_count());
}

Result<Options> SqueezeOptions(OptionsSource& from) {
  FLATRUN_TRY_ASSIGN(const Shape axes, from.attributes.Ints("squeeze_dims"));
  return Make(from, schema::CreateSqueezeOptions,
              from.builder.CreateVector(axes.dims().data(), axes.rank()));
}

Result<Options> StridedSliceOptions(OptionsSource& from) {
  // Unlike LiteRT, TensorFlow takes an index as it stands even where begin_mask is set.
  const auto mask = [&](const char* name) { return static_cast<int>(from.attributes.Int(name)); };
  const int shrink = mask("shrink_axis_mask");
  return Make(from, schema::CreateStridedSliceOptions, mask("begin_mask") & ~shrink,
              mask("end_mask"), mask("ellipsis_mask"), mask("new_axis_mask"), shrink, false);
}

Result<Options> MirrorPadOptions(OptionsSource& from) {
  const std::string_view mode = from.attributes.Text("mode");
  if (mode != "REFLECT" && mode != "SYMMETRIC") return Invalid("mode {} is unknown", mode);
  return Make(from, schema::CreateMirrorPadOptions,
              mode == "REFLECT" ? schema::MirrorPadMode_REFLECT : schema::MirrorPadMode_SYMMETRIC);
}

Result<Options> ReverseSequenceOptions(OptionsSource& from) {
  return Make(from, schema::CreateReverseSequenceOptions, Int(from, "seq_dim"),
              Int(from, "batch_dim"));
}

Result<Options> GatherOptions(OptionsSource& from) {
  FLATRUN_TRY_ASSIGN(const int axis, ReadAxis(from, 2));
  return Make(from, schema::CreateGatherOptions, axis, Int(from, "batch_dims"));
}

Result<Options> OneHotOptions(OptionsSource& from) {
  return Make(from, schema::CreateOneHotOptions, Int(from, "axis", -1));
}

Result<Options> BucketizeOptions(OptionsSource& from) {
  std::vector<float> boundaries;
  from.attributes.ForEachFloat("boundaries", [&](float value) { boundaries.push_back(value); });
  return Make(from, schema::CreateBucketizeOptions, from.builder.CreateVector(boundaries));
}

Result<Options> FakeQuantOptions(OptionsSource& from) {
  return FakeQuantBetween(from, from.attributes.Float("min", -6), from.attributes.Float("max", 6));
}

Result<Options> FakeQuantFromInputsOptions(OptionsSource& from) {
  const Tensor &min = from.op.input(1), &max = from.op.input(2);
  for (const Tensor* bound : {&min, &max}) {
    if (bound->type() != Type::kFloat32 || bound->count() != 1)
      return Invalid("{} must be one float32", *bound);
  }
  return FakeQuantBetween(from, *min.data<float>(), *max.data<float>());
}

Result<Options> RandomOptions(OptionsSource& from) {
  return Make(from, schema::CreateRandomOptions, from.attributes.Int("seed"),
              from.attributes.Int("seed2"));
}

Result<Options> VariableOptions(OptionsSource& from) {
  return Resource(from, from.attributes.Text("container"));
}

Result<Options> TableOptions(OptionsSource& from) {
  // TensorFlow allows no space in a container's name, so no variable has this handle.
  return Resource(from, std::string("table ").append(from.attributes.Text("container")));
}

}  // namespace flatrun::flex
