// Between RGB and HSV, along the last axis. A hue is a share of a full turn.

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/ops/common/blocks.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

using Color = std::array<double, 3>;

Color ToHsv(const Color& rgb) {
  const auto [red, green, blue] = rgb;
  const double value = std::ranges::max(rgb), chroma = value - std::ranges::min(rgb);
  const double sixths = red == value     ? (green - blue) / chroma
                        : green == value ? (blue - red) / chroma + 2
                                         : (red - green) / chroma + 4;
  const double hue = chroma > 0 ? sixths / 6 : 0;
  return {hue < 0 ? hue + 1 : hue, value > 0 ? chroma / value : 0, value};
}

Color ToRgb(const Color& hsv) {
  const auto [hue, saturation, value] = hsv;
  const double sixths = 6 * hue;
  Color rgb = {std::fabs(sixths - 3) - 1, 2 - std::fabs(sixths - 2), 2 - std::fabs(sixths - 4)};
  for (double& part : rgb) part = value * (1 - saturation * (1 - std::clamp(part, 0.0, 1.0)));
  return rgb;
}

struct ConvertColors {
  static constexpr Signature kSignature = {{{{"images", kFloatTypes}}}};
  Color (*convert)(const Color&);

  static Status Prepare(OpContext& op) {
    const Tensor& images = op.input(0);
    if (images.rank() == 0 || images.dims().back() != 3)
      return Invalid("{} must have 3 channels", images);
    return op.SetOutput(0, images.type(), images.shape());
  }

  Status Run(OpContext& op) const {
    return ForEachBlock(op, op.input(0).count() / 3, [&](int first, int count) {
      for (int pixel = first; pixel < first + count; ++pixel) {
        Color color;
        ReadElements(op.input(0), 3 * pixel, color);
        WriteElements(op.output(0), 3 * pixel, convert(color));
      }
    });
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexRGBToHSV, ConvertColors{ToHsv});
FLATRUN_CUSTOM_OP(FlexHSVToRGB, ConvertColors{ToRgb});

}  // namespace flatrun
