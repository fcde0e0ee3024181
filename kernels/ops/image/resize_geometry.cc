#include "kernels/ops/image/resize_geometry.h"

#include <algorithm>
#include <cmath>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"

namespace flatrun {
namespace {

int ClampIndex(double whole, int extent) {
  return static_cast<int>(std::clamp<double>(whole, 0, extent - 1));
}

template <typename Table>
ResizeAxis ReadGrid(const OpContext& op) {
  const auto& options = op.options<Table>();
  return {.align_corners = options.align_corners(),
          .half_pixel_centers = options.half_pixel_centers()};
}

ResizeAxis Sized(ResizeAxis axis, int input, int output) {
  const int corner = axis.align_corners && output > 1 ? 1 : 0;
  axis.input = input;
  axis.output = output;
  axis.scale = static_cast<float>(input - corner) / static_cast<float>(output - corner);
  return axis;
}

}  // namespace

int ResizeAxis::Nearest(int o) const {
  const float at = (static_cast<float>(o) + (half_pixel_centers ? 0.5F : 0)) * scale;
  return ClampIndex(align_corners ? std::round(at) : std::floor(at), input);
}

ResizeAxis::Blend ResizeAxis::Linear(int o) const {
  const float offset = half_pixel_centers ? 0.5F : 0;
  const float at = (static_cast<float>(o) + offset) * scale - offset;
  const int lower = ClampIndex(std::floor(at), input), upper = ClampIndex(std::ceil(at), input);
  return {lower, upper, lower == upper ? 0 : at - static_cast<float>(lower)};
}

Result<ResizeGeometry> ReadResize(const OpContext& op) {
  const auto [input, size] = op.inputs<2>();
  FLATRUN_TRY(ExpectRank(input, 4));
  if (size.count() != 2) return Invalid("size {} must have 2 values", size);
  const Dims sides(size.data<int32_t>(), 2);
  if (std::min({sides[0], sides[1], input.dim(1), input.dim(2)}) < 1) {
    return Invalid("{} cannot be resized to {}", input, sides);
  }
  const bool is_bilinear = op.node().op == schema::BuiltinOperator_RESIZE_BILINEAR;
  const ResizeAxis grid = is_bilinear ? ReadGrid<schema::ResizeBilinearOptions>(op)
                                      : ReadGrid<schema::ResizeNearestNeighborOptions>(op);
  if (is_bilinear && grid.align_corners && grid.half_pixel_centers) {
    return Invalid("align_corners and half_pixel_centers are both set");
  }
  return ResizeGeometry{Sized(grid, input.dim(1), sides[0]), Sized(grid, input.dim(2), sides[1])};
}

}  // namespace flatrun
