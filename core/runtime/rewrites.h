#pragma once

#include "core/graph/model.h"
#include "core/runtime/op_resolver.h"

namespace flatrun {

// One of the model's graphs in a form that computes the same with less work. Its tensors keep their
// indices, and new ones come after them. A node with a kernel of the caller's stays as it is, but
// the tensors depend on the model alone, since interpreters share weights by tensor index.
Graph Rewritten(const Model& model, int subgraph, const OpResolver& resolver);

}  // namespace flatrun
