#pragma once

#include <vector>

#include "core/runtime/interpreter.h"

namespace flatrun {

struct Placement {
  bool is_folded = false;
  const Delegate* delegate = nullptr;  // Null: on its own kernel.
  const char* reason = nullptr;        // Why the first delegate does not run it.
};

// Where each node of the file runs, as of the latest Prepare: by subgraph, then by node.
std::vector<std::vector<Placement>> PlacementOf(const Interpreter& interpreter);

}  // namespace flatrun
