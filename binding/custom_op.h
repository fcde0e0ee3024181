#pragma once

#include <memory>

#include "core/graph/model.h"
#include "core/runtime/kernel.h"

namespace flatrun {

// A kernel that calls js/runtime/custom-kernels.ts.
std::unique_ptr<Kernel> MakeJavaScriptKernel(const Model& model, NodeId id);

}  // namespace flatrun
