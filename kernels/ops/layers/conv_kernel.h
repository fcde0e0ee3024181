#pragma once

#include "kernels/ops/layers/geometry.h"
#include "kernels/ops/layers/layer.h"

namespace flatrun {

// What the kernels of convolutions and of transposed ones hold.
struct ConvKernel {
  const Signature& operands;
  Result<ConvGeometry> (*read)(const OpContext&);
  ConvGeometry conv;
  Layer layer;

  Signature signature() const { return operands; }
  Description description() const { return &conv; }
};

}  // namespace flatrun
