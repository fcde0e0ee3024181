#pragma once

#include "core/base/allocator.h"
#include "core/base/status.h"
#include "core/graph/graph_size.h"

namespace flatrun {

// Checks that bytes, aligned to 8, are a .tflite flatbuffer whose offsets all stay inside them, and
// counts what it declares. It allocates nothing, so a file past a limit costs no memory.
Result<GraphSize> VerifyFile(Bytes file);

}  // namespace flatrun
