#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/runtime/delegate.h"

namespace flatrun {

// One node on its own kernel, or a subset on a delegate's.
struct Step {
  Subset subset;
  Delegate* delegate = nullptr;
  std::unique_ptr<DelegateKernel> compiled;
  std::byte* scratch = nullptr;
  bool is_stateful = false;
};

// Offers the prepared nodes [begin, end) to the delegates that have not failed, and gives the steps
// that run them, in order and not yet compiled.
std::vector<Step> CutIntoSteps(Subgraph& subgraph, int begin, int end,
                               const std::vector<const Delegate*>& failed);

}  // namespace flatrun
