// Operators that sample an image between its pixels, where (0, 0) is the first pixel's centre.

#include <algorithm>
#include <cmath>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/custom_options.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/image/bilinear.h"
#include "kernels/ops/layers/workspace.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

struct Point {
  float y, x;
  int image;
};

// Fills the output, [batch, height, width, channels], from input 0.
struct Sampler {
  // The value where there is no image.
  float outside = 0;
  // Whether the edge fades to that value over one more pixel.
  bool fades = false;

  static Status Prepare(OpContext& op, int batch, int height, int width) {
    const Tensor& images = op.input(0);
    FLATRUN_TRY(ExpectRank(images, 4));
    if (height < 0 || width < 0) return Invalid("the size {}x{} is negative", height, width);
    RequestWorkspace(op, Type::kFloat32, {&images}, images.dim(3));
    return op.SetOutput(0, Type::kFloat32, {batch, height, width, images.dim(3)});
  }

  Status Run(OpContext& op, FunctionRef<Point(int entry, int y, int x)> source_of) const {
    Tensor& output = op.output(0);
    if (output.count() == 0) return Ok();
    Workspace<float> workspace(op);
    const float* images = workspace.Elements(op.input(0));
    const std::span blank = workspace.Take(output.dim(3));
    std::ranges::fill(blank, outside);
    float* out = output.data<float>();
    for (int entry = 0; entry < output.dim(0); ++entry) {
      for (int y = 0; y < output.dim(1); ++y) {
        FLATRUN_TRY(op.Poll());
        for (int x = 0; x < output.dim(2); ++x, out += blank.size()) {
          Sample(images, op.input(0).dims(), source_of(entry, y, x), blank.data(), out);
        }
      }
    }
    return Ok();
  }

  void Sample(const float* images, Dims dims, Point at, const float* blank, float* out) const {
    const int height = dims[1], width = dims[2], channels = dims[3];
    const double margin = fades ? 1 : 0;
    if (!(at.y >= -margin && at.y <= height - 1 + margin && at.x >= -margin &&
          at.x <= width - 1 + margin)) {
      std::copy_n(blank, channels, out);
      return;
    }
    const auto pixel = [&](float y, float x) {
      const auto row = static_cast<int>(y), column = static_cast<int>(x);
      if (!InRange(row, height) || !InRange(column, width)) return blank;
      return images + ((at.image * height + row) * width + column) * channels;
    };
    const float top = std::floor(at.y), bottom = std::ceil(at.y);
    const float left = std::floor(at.x), right = std::ceil(at.x);
    BlendPixels(pixel(top, left), pixel(top, right), pixel(bottom, left), pixel(bottom, right),
                at.y - top, at.x - left, channels, out);
  }
};

// `warp` gives each output pixel its (x, y).
struct Resampler {
  static constexpr Signature kSignature = {{{{"image", Type::kFloat32}, {"warp", Type::kFloat32}}}};

  Status Prepare(OpContext& op) const {
    const auto [image, warp] = op.inputs<2>();
    FLATRUN_TRY(ExpectRank(warp, 4));
    FLATRUN_TRY(Sampler::Prepare(op, warp.dim(0), warp.dim(1), warp.dim(2)));
    if (warp.dim(0) == image.dim(0) && warp.dim(3) == 2) return Ok();
    return Invalid("warp {} does not fit {}", warp, image);
  }

  Status Run(OpContext& op) const {
    const Tensor& warp = op.input(1);
    return Sampler{.fades = true}.Run(op, [&](int entry, int y, int x) {
      const float* point = warp.data<float>() + ((entry * warp.dim(1) + y) * warp.dim(2) + x) * 2;
      return Point{point[1], point[0], entry};
    });
  }
};

// A 4x4 matrix maps the output to the input, with (0, 0) at the corner of the first pixel.
struct TransformTensor {
  static constexpr Signature kSignature = {
      {{{"image", Type::kFloat32}, {"matrix", Type::kFloat32}}}};

  Status Prepare(OpContext& op) const {
    const auto [image, matrix] = op.inputs<2>();
    FLATRUN_TRY_ASSIGN(const OptionValue options, ReadCustomOptions(op.node().custom_options));
    FLATRUN_TRY(ExpectRank(image, 4));
    if (matrix.count() != int64_t{16} * image.dim(0)) {
      return Invalid("{} must hold a 4x4 matrix for each of {}", matrix, image);
    }
    return Sampler::Prepare(op, image.dim(0), options["output_height"].AsInt(),
                            options["output_width"].AsInt());
  }

  Status Run(OpContext& op) const {
    return Sampler().Run(op, [&](int entry, int y, int x) {
      const auto map = [&](const float* row) {
        return row[0] * x + row[1] * y + (row[3] + (row[0] + row[1] - 1) / 2);
      };
      const float* matrix = op.input(1).data<float>() + entry * 16;
      return Point{map(matrix + 4), map(matrix), entry};
    });
  }
};

// A box is (y1, x1, y2, x2), where 0 and 1 are the centres of the first and last pixels.
struct CropAndResize {
  static constexpr Signature kSignature = {{{{"image", {kFloatTypes, kIntegerTypes}},
                                             {"boxes", Type::kFloat32},
                                             {"box_indices", Type::kInt32},
                                             {"crop_size", Type::kInt32, kReadInPrepare}}}};
  Sampler sampler;
  bool is_nearest;

  Status Prepare(OpContext& op) {
    const auto [image, boxes, indices, size] = op.inputs<4>();
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    const std::string_view method = attributes.Text("method", "bilinear");
    is_nearest = method == "nearest";
    if (!is_nearest && method != "bilinear") return Invalid("method {} is unknown", method);
    sampler.outside = attributes.Float("extrapolation_value");
    if (boxes.count() != int64_t{4} * indices.count() || size.count() != 2) {
      return Invalid("boxes {}, indices {} and size {} do not fit", boxes, indices, size);
    }
    return Sampler::Prepare(op, indices.count(), size.IndexAt(0), size.IndexAt(1));
  }

  Status Run(OpContext& op) const {
    const auto [image, boxes, indices] = op.inputs<3>();
    for (const int index : std::span(indices.data<int32_t>(), indices.count())) {
      if (InRange(index, image.dim(0))) continue;
      return Invalid("box_indices {} holds {}, not in [0, {})", indices, index, image.dim(0));
    }
    return sampler.Run(op, [&](int entry, int y, int x) {
      const float* box = boxes.data<float>() + entry * 4;
      return Point{Source(op, 1, box[0], box[2], y), Source(op, 2, box[1], box[3], x),
                   indices.data<int32_t>()[entry]};
    });
  }

  float Source(const OpContext& op, int axis, float from, float to, int index) const {
    const float last = op.input(0).dim(axis) - 1, gaps = op.output(0).dim(axis) - 1;
    const float at =
        gaps > 0 ? from * last + index * ((to - from) * last / gaps) : (from + to) / 2 * last;
    return is_nearest && at >= 0 && at <= last ? std::round(at) : at;
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(Resampler, Resampler{});
FLATRUN_CUSTOM_OP(TransformTensorBilinear, TransformTensor{});
FLATRUN_CUSTOM_OP(FlexCropAndResize, CropAndResize{});

}  // namespace flatrun
