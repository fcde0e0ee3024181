#pragma once

#include "core/base/status.h"
#include "core/graph/graph.h"

namespace flatrun {

// Expands a sparse constant into `dense`, which has room for its whole shape.
Status Densify(const TensorInfo& tensor, std::byte* dense);

}  // namespace flatrun
