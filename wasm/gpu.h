#pragma once

#include <memory>

#include "core/runtime/delegate.h"

namespace flatrun::wasm {

// A delegate that passes each question to the backend of js/webgpu that has this number. Its
// kernels pause the run, and JavaScript does their work.
std::shared_ptr<Delegate> MakeGpuDelegate(int backend);

}  // namespace flatrun::wasm
