#pragma once

#include <vector>

#include "core/graph/model.h"
#include "core/runtime/op_resolver.h"

namespace flatrun {

struct RewrittenGraph {
  Graph graph;
  std::vector<int> inlined;  // The subgraphs whose nodes took the place of a call.
};

// One of the model's graphs after core/optimize/graph_rewrites.h. A node with a kernel of the
// caller's stays as it is.
Result<RewrittenGraph> Rewritten(const Model& model, int subgraph, const OpResolver& resolver);

}  // namespace flatrun
