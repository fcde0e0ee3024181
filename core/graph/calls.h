#pragma once

#include <vector>

#include "core/graph/model.h"

namespace flatrun {

// The subgraphs that a node may run. Those that do not exist are left for its kernel to refuse.
std::vector<int> CalleesOf(const Model& model, const Node& node);

// By subgraph: whether the host runs it. These are the first one, and those of the signatures.
std::vector<bool> FindEntries(const Model& model);

// Marks every subgraph that a marked one may run, however indirectly.
void MarkCallees(const Model& model, std::vector<bool>& marked, bool through_call_once = true);

}  // namespace flatrun
