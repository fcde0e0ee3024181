#pragma once

#include <map>
#include <vector>

#include "core/plan/plan.h"

namespace flatrun {

// What delegates have turned out not to run, after they had taken it.
struct Refusals {
  struct Refusal {
    const Delegate* by;
    const char* reason;
  };

  std::vector<const Delegate*> of_stage;
  std::multimap<int, Refusal> of_nodes;
};

// Offers each of a stage's prepared nodes to the delegates in turn. Fills the plan's placements,
// and its steps, in order and not yet compiled. If `part` is not null, only its nodes are offered.
void CutIntoSteps(Subgraph& subgraph, const Stage& stage, const Subset* part, Refusals& refusals,
                  Plan& plan);

}  // namespace flatrun
