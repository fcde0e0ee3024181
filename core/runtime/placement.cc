#include "core/runtime/placement.h"

#include <algorithm>

#include "core/runtime/executor.h"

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
    if (interpreter.faults().Spoils(index)) {
      std::ranges::fill(placements[index], Placement{.reason = "its subgraph cannot run"});
      continue;
    }
    if (subgraph.is_inlined_away()) continue;
    for (int i = 0; i < std::ssize(subgraph.graph().nodes); ++i) {
      const NodeState& state = subgraph.node(i);
      const NodeId id = state.op.node().id;
      // A rewrite may make several nodes of one, which is folded only if they all are.
      if (state.known != Known::kInRun) continue;
      Placement& placement = placements[id.subgraph][id.node] = subgraph.executor().placement(i);
      if (state.is_late && has_delegates) placement.reason = "its output shapes depend on data";
    }
  }
  return placements;
}

std::vector<PlanEntry> ExecutionPlanOf(const Subgraph& subgraph) {
  std::vector<PlanEntry> entries;
  subgraph.executor().ForEachPlan([&](const Stage& stage, const Plan& plan) {
    for (const Step& step : plan.steps) entries.push_back({step.delegate, step.subset.nodes});
    if (stage.late_node != kAbsent) entries.push_back({nullptr, {stage.late_node}});
  });
  return entries;
}

}  // namespace flatrun
