#include "core/plan/rewrites.h"

#include "core/optimize/graph_rewrites.h"

namespace flatrun {

Result<RewrittenGraph> Rewritten(const Model& model, int subgraph, const OpResolver& resolver) {
  const auto is_builtin = [&](const Node& node) {
    return resolver.Has(node) && !resolver.Overrides(node);
  };
  const auto is_stateful = [&](const Node& node) {
    return (resolver.Create(node)->signature().traits & kStateful) != 0;
  };
  const KernelFacts kernels = {is_builtin, is_stateful};

  RewrittenGraph made = {model.graphs[subgraph]};
  GatherBeforeDequantize(made.graph, kernels);
  FLATRUN_TRY_ASSIGN(made.inlined, InlineCalls(made.graph, model, kernels));
  ReplaceRowsInPlace(made.graph, kernels);
  ShareVariables(made.graph, model, kernels);
  return made;
}

}  // namespace flatrun
