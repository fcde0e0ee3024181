#pragma once

#include <vector>

#include "core/graph/graph.h"

namespace flatrun {

// Appends what each node writes to the outputs of a valid graph, and returns those tensors by node.
// It leaves out what follows from constants and shapes alone, and what is no array of numbers or
// strings.
//
// With `isolate` it appends an input for each of them too. Nodes read that input in place of a
// float or quantised result, so that one node's rounding does not reach the next.
std::vector<std::vector<int>> ExposeIntermediates(Graph& graph, bool isolate);

}  // namespace flatrun
