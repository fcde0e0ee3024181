#pragma once

#include "core/runtime/op_context.h"

namespace flatrun {

// Where the outputs along one axis come from. All is computed in float, as TensorFlow does, so that
// the same pixels are picked.
struct ResizeAxis {
  // (1 - fraction) * input[lower] + fraction * input[upper]
  struct Blend {
    int lower, upper;
    float fraction;
  };

  int Nearest(int o) const;
  Blend Linear(int o) const;

  int input = 0, output = 0;
  bool align_corners = false, half_pixel_centers = false;
  float scale = 0;
};

struct ResizeGeometry {
  ResizeAxis rows, columns;
};

// Of a RESIZE_BILINEAR or RESIZE_NEAREST_NEIGHBOR node, whose size input has its values.
Result<ResizeGeometry> ReadResize(const OpContext& op);

}  // namespace flatrun
