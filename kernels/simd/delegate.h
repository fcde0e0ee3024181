#pragma once

#include <memory>

#include "core/runtime/delegate.h"

namespace flatrun {

// The tuned CPU path. It keeps no state, so any number of interpreters may share one.
std::shared_ptr<Delegate> MakeSimdDelegate();

}  // namespace flatrun
