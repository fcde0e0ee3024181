#include "core/optimize/graph_rewrites.h"

#include <algorithm>

namespace flatrun {

Edges::Edges(Graph& graph, const KernelFacts& kernels)
    : producers_(graph.tensors.size()), reads_(graph.tensors.size()) {
  for (Node& node : graph.nodes) {
    for (const int input : node.inputs) {
      if (input != kAbsent) ++reads_[input];
    }
    if (node.outputs.size() == 1 && !graph.tensors[node.outputs[0]].is_variable &&
        std::ranges::count(node.inputs, kAbsent) == 0 && kernels.is_builtin(node)) {
      producers_[node.outputs[0]] = &node;
    }
  }
  for (const int output : graph.outputs) ++reads_[output];
}

Node* Edges::Producer(int tensor, int op, size_t inputs) const {
  Node* node = tensor == kAbsent ? nullptr : producers_[tensor];
  return node != nullptr && node->op == op && node->inputs.size() == inputs ? node : nullptr;
}

}  // namespace flatrun
