#pragma once

#include "core/base/function_ref.h"
#include "core/optimize/dataflow.h"

namespace flatrun {

// Rewrites nodes whose shapes have settled into internal operators that compute the same with less
// work. Every elementwise node and every view becomes part of one. `poll` may stop it.
Status Optimize(Dataflow& flow, FunctionRef<Status()> poll);

}  // namespace flatrun
