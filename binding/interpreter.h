#pragma once

#include <cstdint>

#include "core/runtime/interpreter.h"

namespace flatrun {

// The exports that a host may also call on a thread of its own. The second gives a Reply.
Status interpreter_run(Interpreter* interpreter, int subgraph, double timeout_ms, bool resumes);
const uint32_t* interpreter_profile(Interpreter* interpreter, int subgraph, bool resumes);

}  // namespace flatrun
