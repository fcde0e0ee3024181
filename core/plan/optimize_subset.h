#pragma once

#include "core/optimize/dataflow.h"
#include "core/runtime/delegate.h"

namespace flatrun {

// A subset as the optimiser rewrites it, for a delegate that runs the internal operators of
// core/optimize/operators.h. It has the same inputs and outputs.
Result<Dataflow> OptimizeSubset(const Subset& subset);

}  // namespace flatrun
