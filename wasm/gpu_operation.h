#pragma once

#include "binding/boundary.h"
#include "core/optimize/dataflow.h"
#include "core/runtime/delegate.h"

namespace flatrun::wasm {

// A subset's operations with their tensors and descriptions: those of `flow`, which must outlive
// the reply, or if that is null the file's nodes. js/webgpu/bridge.ts reads it.
void WriteSubset(Reply& out, const Subset& subset, const Dataflow* flow);

}  // namespace flatrun::wasm
