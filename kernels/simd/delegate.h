#pragma once

#include <memory>

#include "core/runtime/delegate.h"

namespace flatrun {

// The tuned CPU path. It keeps no state, so any number of interpreters may share one.
std::shared_ptr<Delegate> MakeSimdDelegate();

#ifndef __wasm__
// Fails if FLATRUN_TARGET in the environment names an instruction set that this processor lacks.
Status CheckTarget();
#else
inline Status CheckTarget() { return Ok(); }
#endif

}  // namespace flatrun
