#pragma once

#include "kernels/ops/common/combiners.h"

namespace flatrun {

// Quantised values add up in double, where no length of sum costs a step.
inline Domain AccumulatorFor(const Tensor& tensor) {
  return IsScaled(tensor) ? Domain::kDouble : DomainOf(tensor);
}

}  // namespace flatrun
