#pragma once

#include "kernels/ops/common/axes.h"

namespace flatrun {

// A tensor seen as [outer, extent, inner].
struct AlongAxis {
  // `axis_tensor` holds one axis of `tensor`.
  static Result<AlongAxis> Of(const Tensor& tensor, const Tensor& axis_tensor) {
    if (axis_tensor.count() != 1) return Invalid("axis {} must hold one value", axis_tensor);
    FLATRUN_TRY_ASSIGN(const int axis, ResolveAxis(tensor.rank(), axis_tensor.IndexAt(0)));
    return Of(tensor.dims(), axis);
  }
  static AlongAxis Of(Dims dims, int axis) {
    return {axis, Count(dims.first(axis)), dims[axis], Count(dims.subspan(axis + 1))};
  }

  int axis, outer, extent, inner;
};

}  // namespace flatrun
