// TensorFlow's bilinear and bicubic resizes, which give float32 whatever the input's type.

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/domain.h"
#include "kernels/ops/flex/other_types.h"
#include "kernels/ops/image/resize_geometry.h"
#include "kernels/ops/layers/workspace.h"
#include "kernels/ops/op.h"

namespace flatrun::flex {
namespace {

// The inputs along one axis that an output is a weighted sum of.
struct Taps {
  int count;
  std::array<int, 4> indices;
  std::array<float, 4> weights;
};

Taps LinearTaps(const ResizeAxis& axis, int output) {
  const auto [lower, upper, fraction] = axis.Linear(output);
  return {2, {lower, upper}, {1 - fraction, fraction}};
}

// Keys, "Cubic convolution interpolation for digital image processing".
float CubicWeight(float x, float a) {
  return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
}

// With half-pixel centres a is -0.5, and taps outside the image are left out. Otherwise a is -0.75,
// and they repeat the edge.
Taps CubicTaps(const ResizeAxis& axis, int output) {
  constexpr float kSteps = 1024;  // TensorFlow rounds the distance to these.
  const float offset = axis.half_pixel_centers ? 0.5F : 0;
  const float at = (static_cast<float>(output) + offset) * axis.scale - offset;
  const float whole = std::floor(at), fraction = std::rint((at - whole) * kSteps) / kSteps;
  Taps taps{4};
  float total = 0;
  for (int i = 0; i < 4; ++i) {
    const int64_t index = static_cast<int64_t>(whole) + i - 1;
    taps.indices[i] = static_cast<int>(std::clamp<int64_t>(index, 0, axis.input - 1));
    if (axis.half_pixel_centers && taps.indices[i] != index) continue;
    const float distance = std::fabs(static_cast<float>(i - 1) - fraction);
    total += taps.weights[i] = CubicWeight(distance, axis.half_pixel_centers ? -0.5F : -0.75F);
  }
  for (float& weight : taps.weights) weight /= total;
  return taps;
}

struct Interpolate {
  static constexpr Signature kSignature = {
      {{{"images", kOrderedTypes}, {"size", Type::kInt32, kReadInPrepare}}}};
  Taps (*taps_of)(const ResizeAxis& axis, int output);
  ResizeGeometry resize;

  Status Prepare(OpContext& op) {
    const Tensor& images = op.input(0);
    FLATRUN_TRY_ASSIGN(resize, ReadResize(op));
    RequestWorkspace(op, Type::kFloat32, {&images});
    return op.SetOutput(0, Type::kFloat32,
                        {images.dim(0), resize.rows.output, resize.columns.output, images.dim(3)});
  }

  Status Run(OpContext& op) const {
    Tensor& output = op.output(0);
    if (output.count() == 0) return Ok();
    const auto& [rows, columns] = resize;
    const int channels = output.dim(3), line = columns.input * channels;
    const float* in = Workspace<float>(op).Elements(op.input(0));
    float* out = output.data<float>();
    Pacer pacer(op);
    for (int row = 0; row < output.dim(0) * rows.output; ++row) {
      const float* image = in + row / rows.output * rows.input * line;
      const Taps down = taps_of(rows, row % rows.output);
      for (int x = 0; x < columns.output; ++x, out += channels) {
        const Taps across = taps_of(columns, x);
        std::fill_n(out, channels, 0.0F);
        for (int i = 0; i < down.count; ++i) {
          for (int j = 0; j < across.count; ++j) {
            const float* pixel = image + down.indices[i] * line + across.indices[j] * channels;
            const float weight = down.weights[i] * across.weights[j];
            for (int c = 0; c < channels; ++c) out[c] += weight * pixel[c];
          }
        }
        FLATRUN_TRY(pacer.Spend(int64_t{channels} * down.count * across.count));
      }
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_DEFINE_FACTORY(BilinearToFloat, Interpolate{LinearTaps});
FLATRUN_DEFINE_FACTORY(BicubicToFloat, Interpolate{CubicTaps});

}  // namespace flatrun::flex
