#pragma once

#include <vector>

#include "core/plan/plan.h"
#include "core/runtime/interpreter.h"

namespace flatrun {

// Where each node of the file runs, as of the latest Prepare: by subgraph, then by node.
std::vector<std::vector<Placement>> PlacementOf(const Interpreter& interpreter);

// One step of a run: a node on its own kernel, or a delegate's subset.
struct PlanEntry {
  const Delegate* delegate = nullptr;
  std::vector<int> nodes;  // Indices into the subgraph's graph(). Folded nodes are in no entry.
};

// The steps of the stages that are prepared, in the order in which they run.
std::vector<PlanEntry> ExecutionPlanOf(const Subgraph& subgraph);

}  // namespace flatrun
