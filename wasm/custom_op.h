#pragma once

#include <memory>

#include "core/graph/model.h"
#include "core/runtime/kernel.h"

namespace flatrun::wasm {

// A kernel that calls js/runtime/custom-ops.ts.
std::unique_ptr<Kernel> MakeJavaScriptKernel(const Model& model, NodeId id);

}  // namespace flatrun::wasm
