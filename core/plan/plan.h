#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/graph/graph.h"
#include "core/runtime/delegate.h"

namespace flatrun {

// A run of nodes whose shapes all follow from the shapes that enter it, so that they are compiled
// together. It may be followed by one node whose output shapes depend on data, which is prepared in
// each run. Most graphs are a single stage.
struct Stage {
  int begin = 0, end = 0;
  int late_node = kAbsent;  // Otherwise it is `end`.
};

// Who runs a node.
struct Placement {
  bool is_folded = false;
  const Delegate* delegate = nullptr;  // Null: on its own kernel.
  const char* reason = nullptr;        // Why the first delegate does not run it.
};

// One node on its own kernel, or a subset on a delegate's.
struct Step {
  Subset subset;
  Delegate* delegate = nullptr;
  std::unique_ptr<DelegateKernel> compiled;
  uint64_t scratch_offset = 0, scratch_bytes = 0;  // In the arena.
  bool overwrites_state = false;
};

// What a stage's plan depends on.
struct PlanKey {
  bool operator==(const PlanKey&) const = default;

  std::vector<std::pair<int, Shape>> entry_shapes;  // By tensor.
  // The number of the plan before, since values that follow from shapes may come from earlier
  // stages. For the first stage, how often the interpreter's delegates had changed.
  uint64_t context = 0;
};

// How to run a stage at one set of shapes. It never changes once it is compiled, and it holds no
// memory that a run writes.
struct Plan {
  struct Home {
    int tensor;
    uint64_t offset;
  };
  // An output that is written over a tensor from outside the stage.
  struct Alias {
    int tensor, target;
  };

  PlanKey key;
  uint64_t number = 0;  // No two plans of a subgraph have the same.
  std::vector<Step> steps;
  std::vector<Placement> placements;  // By node, from the stage's first.
  uint64_t arena_bytes = 0;
  std::vector<Home> homes;  // In the arena. Strings and variables have buffers of their own.
  std::vector<Alias> aliases;
};

}  // namespace flatrun
