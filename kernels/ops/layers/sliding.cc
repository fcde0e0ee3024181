#include "kernels/ops/layers/sliding.h"

#include <algorithm>

#include "core/graph/options.h"
#include "kernels/ops/common/flex_attributes.h"

namespace flatrun {
namespace {

// A Flex attribute that lists all axes, less the batch and the channels, for which it must be 1.
Result<Shape> ReadSpatial(const FlexAttributes& attributes, const char* name, size_t rank) {
  FLATRUN_TRY_ASSIGN(const Shape list, attributes.Ints(name));
  const Dims values = list.dims();
  if (values.size() != rank || values.front() != 1 || values.back() != 1) {
    return Unsupported("{} {} must have {} values, the first and last of them 1", name, list, rank);
  }
  return Shape(values.subspan(1, rank - 2));
}

}  // namespace

Shape Sliding::OutputShape(int channels) const {
  Shape shape{batch};
  for (int axis = 3 - rank; axis < 3; ++axis) shape.Append(axes[axis].output);
  shape.Append(channels);
  return shape;
}

Status Sliding::SetOutputSizes(Dims dims) {
  for (int axis = 1; axis <= rank; ++axis) {
    Window& window = axes[2 - rank + axis];
    window.output = dims[axis];
    if (int64_t{window.output} * window.stride + window.Span() > kMaxTensorSize) {
      return OverLimit("a stride of {} is too large", window.stride);
    }
  }
  return Ok();
}

Status Sliding::ForEachPlace(const OpContext& op, FunctionRef<void(const Place&)> visit) const {
  Place place;
  // Says whether the axis has such an output.
  const auto move_to = [&](int axis, int output) {
    const Window& window = axes[axis];
    if (output == window.output) return false;
    place.start[axis] = window.Start(output);
    place.first_tap[axis] = window.FirstTap(output);
    place.end_tap[axis] = window.EndTap(output);
    return true;
  };
  for (; place.image < batch; ++place.image) {
    for (int z = 0; move_to(0, z); ++z) {
      for (int y = 0; move_to(1, y); ++y) {
        for (int x = 0; move_to(2, x); ++x, ++place.pixel) {
          FLATRUN_TRY(op.Poll());
          visit(place);
        }
      }
    }
  }
  return Ok();
}

[[gnu::flatten]] void Sliding::ForEachTap(const Place& place,
                                          FunctionRef<void(int, int)> visit) const {
  const auto pixel_at = [&](int outer, int axis, int tap) {
    return outer * axes[axis].input + place.start[axis] + tap * axes[axis].dilation;
  };
  for (int z = place.first_tap[0]; z < place.end_tap[0]; ++z) {
    for (int y = place.first_tap[1]; y < place.end_tap[1]; ++y) {
      const int row = pixel_at(pixel_at(place.image, 0, z), 1, y);
      const int row_taps = (z * axes[1].taps + y) * axes[2].taps;
      for (int x = place.first_tap[2]; x < place.end_tap[2]; ++x) {
        visit(row_taps + x, pixel_at(row, 2, x));
      }
    }
  }
}

Result<Sliding> MakeSliding(int padding, Dims input, Dims taps, Dims strides, Dims dilations) {
  const int rank = static_cast<int>(taps.size());
  if (input.size() != taps.size() + 2)
    return Invalid("input {} must have rank {}", input, rank + 2);
  Sliding sliding{input[0], rank};
  for (int axis = 0; axis < rank; ++axis) {
    FLATRUN_TRY_ASSIGN(sliding.axes[3 - rank + axis],
                       MakeWindow(padding, input[axis + 1], taps[axis], strides[axis],
                                  dilations.empty() ? 1 : dilations[axis]));
  }
  return sliding;
}

Result<Sliding> MakePaddedSliding(Dims paddings, Dims input, Dims taps, Dims strides,
                                  Dims dilations) {
  if (paddings.empty() || paddings.size() + 4 != 2 * input.size() ||
      std::ranges::min(paddings) < 0) {
    return Unsupported("the padding {} must be a pair of sizes for each spatial axis", paddings);
  }
  Shape padded(input);
  for (size_t i = 0; i < paddings.size(); i += 2) {
    padded.Set(i / 2 + 1, int64_t{paddings[i]} + input[i / 2 + 1] + paddings[i + 1]);
  }
  FLATRUN_TRY(padded.Check());
  FLATRUN_TRY_ASSIGN(Sliding sliding,
                     MakeSliding(schema::Padding_VALID, padded, taps, strides, dilations));
  for (int axis = 0; axis < sliding.rank; ++axis) {
    Window& window = sliding.axes[3 - sliding.rank + axis];
    window.input = input[axis + 1];
    window.before = paddings[2 * axis];
  }
  return sliding;
}

Result<Sliding> MakeFlexSliding(const Node& node, Dims input, Dims taps, const char* taps_name,
                                const char* dilations_name) {
  FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(node));
  const std::string_view format = attributes.Text("data_format", "C");
  if (!format.ends_with('C')) return Unsupported("data_format {} has channels first", format);
  Shape window(taps), dilations;
  if (taps.empty()) {
    FLATRUN_TRY_ASSIGN(window, ReadSpatial(attributes, taps_name, input.size()));
  }
  const size_t rank = window.rank() + 2;
  FLATRUN_TRY_ASSIGN(const Shape strides, ReadSpatial(attributes, "strides", rank));
  if (attributes.Has(dilations_name)) {
    FLATRUN_TRY_ASSIGN(dilations, ReadSpatial(attributes, dilations_name, rank));
  }
  const std::string_view padding = attributes.Text("padding");
  if (padding == "EXPLICIT") {
    FLATRUN_TRY_ASSIGN(const Shape paddings, attributes.Ints("explicit_paddings"));
    const Dims pairs = paddings.dims();
    if (pairs.size() != 2 * rank ||
        (pairs[0] | pairs[1] | pairs[2 * rank - 2] | pairs.back()) != 0) {
      return Invalid("explicit_paddings {} must pad only the spatial axes", paddings);
    }
    return MakePaddedSliding(pairs.subspan(2, 2 * rank - 4), input, window, strides, dilations);
  }
  if (padding != "SAME" && padding != "VALID") return Invalid("padding {} is unknown", padding);
  return MakeSliding(padding == "SAME" ? schema::Padding_SAME : schema::Padding_VALID, input,
                     window, strides, dilations);
}

}  // namespace flatrun
