#pragma once

#include "core/optimize/dataflow.h"
#include "wasm/boundary.h"

namespace flatrun::wasm {

// An operation of `graph` and its description, which must outlive the reply. js/webgpu/bridge.ts
// and descriptions.ts read it.
void WriteOperation(Reply& out, const Graph& graph, const Operation& operation);

}  // namespace flatrun::wasm
