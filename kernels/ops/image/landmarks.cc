// MediaPipe's landmark geometry, version 2. Matrices are 4x4 and row-major.

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/custom_options.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr int kMatrixSize = 16;

struct Vector2 {
  float x, y;

  Vector2 Rotated(Vector2 unit) const { return {x * unit.x - y * unit.y, x * unit.y + y * unit.x}; }
};

// The matrix from an output image's pixels to a crop around some landmarks. The crop is their
// bounding box, scaled, in a frame where the line between two landmarks has the target angle.
struct LandmarksToMatrix {
  static constexpr Signature kSignature = {{{{"landmarks", Type::kFloat32}}}};
  OptionValue subset;
  int left, right;
  float target_angle;
  Vector2 size, scale;

  Status Prepare(OpContext& op) {
    const Tensor& landmarks = op.input(0);
    FLATRUN_TRY_ASSIGN(const OptionValue options, ReadCustomOptions(op.node().custom_options));
    subset = options["subset_idxs"];
    left = options["left_rotation_idx"].AsInt();
    right = options["right_rotation_idx"].AsInt();
    target_angle = options["target_rotation_radians"].AsFloat();
    size = {options["output_width"].AsFloat(), options["output_height"].AsFloat()};
    scale = {options["scale_x"].AsFloat(), options["scale_y"].AsFloat()};
    if (subset.size() == 0 || !(size.x > 0 && size.y > 0 && scale.x > 0 && scale.y > 0)) {
      return Invalid("it needs version 2's subset_idxs, and positive output sizes and scales");
    }
    const int count = landmarks.count() / 3;
    if (landmarks.shape() != Shape{1, count, 3}) return Invalid("{} must be [1,N,3]", landmarks);
    for (int i = -2; i < subset.size(); ++i) {
      const int index = i == -2 ? left : (i == -1 ? right : subset.At(i).AsInt());
      if (!InRange(index, count)) return Invalid("landmark {} is not in [0, {})", index, count);
    }
    return op.SetOutput(0, Type::kFloat32, {1, 4, 4});
  }

  Status Run(OpContext& op) const {
    const auto at = [&](int index) {
      const float* landmark = op.input(0).data<float>() + index * 3;
      return Vector2{landmark[0], landmark[1]};
    };
    const float angle =
        target_angle - std::atan2(at(right).y - at(left).y, at(right).x - at(left).x);
    const Vector2 turn = {std::cos(angle), std::sin(angle)}, back = {turn.x, -turn.y};
    Vector2 low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (int i = 0; i < subset.size(); ++i) {
      const Vector2 point = at(subset.At(i).AsInt()).Rotated(turn);
      low = {std::min(low.x, point.x), std::min(low.y, point.y)};
      high = {std::max(high.x, point.x), std::max(high.y, point.y)};
    }
    const Vector2 crop = {scale.x * (high.x - low.x), scale.y * (high.y - low.y)};
    const Vector2 across = Vector2{crop.x / size.x, 0}.Rotated(back);
    const Vector2 down = Vector2{0, crop.y / size.y}.Rotated(back);
    const Vector2 corner =
        Vector2{(low.x + high.x - crop.x) / 2, (low.y + high.y - crop.y) / 2}.Rotated(back);
    *op.output(0).data<std::array<float, kMatrixSize>>() = {across.x, down.x, 0, corner.x,  //
                                                            across.y, down.y, 0, corner.y,  //
                                                            0,        0,      1, 0,         //
                                                            0,        0,      0, 1};
    return Ok();
  }
};

// Maps each (x, y, 0, 1), and keeps z.
struct TransformLandmarks {
  static constexpr Signature kSignature = {
      {{{"landmarks", Type::kFloat32}, {"matrix", Type::kFloat32}}}};

  Status Prepare(OpContext& op) const {
    const auto [landmarks, matrix] = op.inputs<2>();
    FLATRUN_TRY_ASSIGN(const OptionValue options, ReadCustomOptions(op.node().custom_options));
    if (!options["dimensions"].is_absent()) return Unsupported("it has the options of version 1");
    if (landmarks.rank() != 3 || landmarks.dim(0) != 1 || !InRange(landmarks.dim(2) - 2, 2) ||
        matrix.count() != kMatrixSize) {
      return Invalid("{} must be [1,N,2] or [1,N,3], and {} a 4x4 matrix", landmarks, matrix);
    }
    return op.SetOutput(0, Type::kFloat32, landmarks.shape());
  }

  Status Run(OpContext& op) const {
    const Tensor& landmarks = op.input(0);
    const float *in = landmarks.data<float>(), *m = op.input(1).data<float>();
    float* out = op.output(0).data<float>();
    std::copy_n(in, landmarks.count(), out);
    for (int i = 0; i < landmarks.count(); i += landmarks.dim(2)) {
      out[i] = m[0] * in[i] + m[1] * in[i + 1] + m[3];
      out[i + 1] = m[4] * in[i] + m[5] * in[i + 1] + m[7];
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(Landmarks2TransformMatrix, LandmarksToMatrix{});
FLATRUN_CUSTOM_OP(TransformLandmarks, TransformLandmarks{});

}  // namespace flatrun
