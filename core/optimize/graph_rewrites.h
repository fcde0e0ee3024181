#pragma once

// Rewrites of a whole graph, before its shapes are known. Its tensors keep their indices, and new
// ones come after them. Which are added depends on the model alone, not on the kernels, since
// interpreters share folded tensors by index.

#include <vector>

#include "core/base/function_ref.h"
#include "core/graph/model.h"

namespace flatrun {

struct KernelFacts {
  // Whether the node runs on a kernel of flatrun's own, and so means what the schema says.
  FunctionRef<bool(const Node&)> is_builtin;
  // Of such a node.
  FunctionRef<bool(const Node&)> is_stateful;
};

// Each is in a file of its own, under its equation. This one returns the subgraphs that it inlined.
Result<std::vector<int>> InlineCalls(Graph& graph, const Model& model, const KernelFacts& kernels);
void GatherBeforeDequantize(Graph& graph, const KernelFacts& kernels);
void ReplaceRowsInPlace(Graph& graph, const KernelFacts& kernels);
void ShareVariables(Graph& graph, const Model& model, const KernelFacts& kernels);

// Who writes and reads each tensor of a graph, as it was when this was made.
class Edges {
 public:
  Edges(Graph& graph, const KernelFacts& kernels);

  // The builtin `op` that writes the tensor, if it has that many inputs, and one output.
  Node* Producer(int tensor, int op, size_t inputs) const;
  // Each operand counts, and so does each place among the graph's outputs.
  int reads(int tensor) const { return reads_[tensor]; }

 private:
  std::vector<Node*> producers_;
  std::vector<int> reads_;
};

}  // namespace flatrun
