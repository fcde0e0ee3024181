#pragma once

// Scales and zero points that are constant tensors: one for each block of a grid laid over the
// quantised tensor.

#include "core/runtime/op_context.h"

namespace flatrun {

// In Prepare, before Run may use a ScaleGrid. Passes a tensor that is quantised in any other way.
Status CheckScaleTensors(const OpContext& op, const Tensor& tensor);

class ScaleGrid {
 public:
  // Neighbouring elements that share a scale and a zero point.
  struct Run {
    int length;
    double scale, zero_point;
  };

  ScaleGrid(const OpContext& op, const Tensor& tensor);
  Run RunAt(int element) const;

 private:
  // The scales or the zero points, and the extents under which they broadcast over the grid.
  struct Parameters {
    const Tensor* values = nullptr;
    Shape extents;
  };

  double ValueAt(const Parameters& parameters, int element) const;

  Dims dims_;
  Shape block_;
  Parameters scales_, zero_points_;
};

}  // namespace flatrun
