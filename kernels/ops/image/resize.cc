// Resizes work on stored values: as in LiteRT, the output is taken to have the input's scale.

#include <cstring>

#include "kernels/ops/image/bilinear.h"
#include "kernels/ops/image/resize_geometry.h"
#include "kernels/ops/layers/workspace.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr Operand kSize = {"size", Type::kInt32, kReadInPrepare};

Status PrepareResize(OpContext& op, ResizeGeometry& resize) {
  const Tensor& input = op.input(0);
  FLATRUN_TRY_ASSIGN(resize, ReadResize(op));
  return op.SetOutput(0, input.type(),
                      {input.dim(0), resize.rows.output, resize.columns.output, input.dim(3)});
}

struct ResizeNearest {
  static constexpr Signature kSignature = {{{{"input", kByteSizedTypes}, kSize}}};
  ResizeGeometry resize;

  Description description() const { return &resize; }
  Status Prepare(OpContext& op) { return PrepareResize(op, resize); }

  Status Run(OpContext& op) const {
    if (op.output(0).count() == 0) return Ok();
    const Tensor& input = op.input(0);
    const auto& [rows, columns] = resize;
    const size_t pixel = input.dim(3) * input.element_size(), line = columns.output * pixel;
    std::byte* out = op.output(0).bytes();
    for (int image = 0; image < input.dim(0); ++image) {
      for (int y = 0; y < rows.output; ++y, out += line) {
        const int row = rows.Nearest(y);
        if (y > 0 && row == rows.Nearest(y - 1)) {
          std::memcpy(out, out - line, line);
          continue;
        }
        FLATRUN_TRY(op.Poll());
        const std::byte* in = input.bytes() + (image * rows.input + row) * columns.input * pixel;
        for (int x = 0; x < columns.output; ++x) {
          std::memcpy(out + x * pixel, in + columns.Nearest(x) * pixel, pixel);
        }
      }
    }
    return Ok();
  }
};

struct ResizeBilinear {
  static constexpr Signature kSignature = {
      {{{"input", {Type::kFloat32, Type::kFloat16, Type::kBFloat16, kQuantizedTypes}}, kSize}}};
  ResizeGeometry resize;

  Description description() const { return &resize; }

  Status Prepare(OpContext& op) {
    FLATRUN_TRY(PrepareResize(op, resize));
    RequestWorkspace(op, Type::kFloat32, {&op.input(0), &op.output(0)});
    return Ok();
  }

  Status Run(OpContext& op) const {
    Tensor& output = op.output(0);
    if (output.count() == 0) return Ok();
    Workspace<float> workspace(op);
    const float* in = workspace.Elements(op.input(0));
    const std::span<float> results = workspace.RoomFor(output);
    const auto& [rows, columns] = resize;
    const int channels = output.dim(3), line = columns.input * channels;
    float* out = results.data();
    for (int image = 0; image < output.dim(0); ++image, in += rows.input * line) {
      for (int y = 0; y < rows.output; ++y) {
        FLATRUN_TRY(op.Poll());
        const auto [above, below, down] = rows.Linear(y);
        const float *top = in + above * line, *bottom = in + below * line;
        for (int x = 0; x < columns.output; ++x, out += channels) {
          const auto [left, right, across] = columns.Linear(x);
          BlendPixels(top + left * channels, top + right * channels, bottom + left * channels,
                      bottom + right * channels, down, across, channels, out);
        }
      }
    }
    StoreRounded(results, output);
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(RESIZE_NEAREST_NEIGHBOR, ResizeNearest{});
FLATRUN_OP(RESIZE_BILINEAR, ResizeBilinear{});

}  // namespace flatrun
