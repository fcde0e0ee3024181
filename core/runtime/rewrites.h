#pragma once

#include <vector>

#include "core/graph/model.h"
#include "core/runtime/op_resolver.h"

namespace flatrun {

struct RewrittenGraph {
  Graph graph;
  std::vector<int> inlined;  // The subgraphs whose nodes took the place of a call.
};

// One of the model's graphs in a form that computes the same with less work. Its tensors keep their
// indices, and new ones come after them. A node with a kernel of the caller's stays as it is, but
// the tensors depend on the model alone, since interpreters share weights by tensor index.
Result<RewrittenGraph> Rewritten(const Model& model, int subgraph, const OpResolver& resolver);

}  // namespace flatrun
