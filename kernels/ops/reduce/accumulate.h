#pragma once

#include "kernels/ops/common/combiners.h"

namespace flatrun {

// Sums of floats and all quantised values are kept in double, where no length of sum drifts.
inline Domain AccumulatorFor(const Combiner* combiner, const Tensor& tensor) {
  const bool sums_floats = combiner == &kSum && DomainOf(tensor) == Domain::kFloat;
  return sums_floats || IsScaled(tensor) ? Domain::kDouble : DomainOf(tensor);
}

}  // namespace flatrun
