#pragma once

// What the C API and the checker need of the kernels. core knows none, so the link supplies these:
// see kernels/builtins.cc.

#include <memory>

#include "core/runtime/delegate.h"
#include "core/runtime/op_resolver.h"

namespace flatrun {

// The plain kernel of every operator in this build.
OpResolver BuiltinResolver();
// The tuned CPU path.
std::shared_ptr<Delegate> TunedDelegate();
// Fails if the environment asks it for an instruction set that this processor does not have.
Status CheckTunedTarget();

}  // namespace flatrun
