#include "core/runtime/placement.h"

namespace flatrun {

std::vector<std::vector<Placement>> PlacementOf(const Interpreter& interpreter) {
  std::vector<std::vector<Placement>> placements;
  // A node that a rewrite removed has no work left for a run.
  for (const Graph& graph : interpreter.model().graphs) {
    placements.emplace_back(graph.nodes.size(), Placement{.is_folded = true});
  }
  const bool has_delegates = !interpreter.options().delegates.empty();
  for (int index = 0; index < interpreter.subgraph_count(); ++index) {
    const Subgraph& subgraph = interpreter.subgraph(index);
    for (int i = 0; i < std::ssize(subgraph.graph().nodes); ++i) {
      const NodeState& state = subgraph.node(i);
      const NodeId id = state.op.node().id;
      placements[id.subgraph][id.node] = {
          state.known != Known::kInRun, state.delegate,
          state.is_late && has_delegates ? "its output shapes depend on data" : state.declined};
    }
  }
  return placements;
}

}  // namespace flatrun
