// GATHER(DEQUANTIZE(table), i) -> DEQUANTIZE(GATHER(table, i)), so that the table stays small.
// EMBEDDING_LOOKUP dequantises the rows that it reads by itself.
#include <utility>

#include "core/optimize/graph_rewrites.h"
#include "schema/codes_generated.h"

namespace flatrun {

void GatherBeforeDequantize(Graph& graph, const KernelFacts& kernels) {
  using enum schema::BuiltinOperator;
  // The new tensors must not depend on the kernels.
  const auto any = [](const Node&) { return true; };
  const Edges edges(graph, {any, any});
  std::vector<Node> nodes;
  for (const Node& node : graph.nodes) {
    nodes.push_back(node);
    const bool is_lookup = node.op == BuiltinOperator_EMBEDDING_LOOKUP;
    if ((!is_lookup && node.op != BuiltinOperator_GATHER) || node.inputs.size() != 2 ||
        node.outputs.size() != 1) {
      continue;
    }
    const int reals = node.inputs[is_lookup ? 1 : 0];
    const Node* dequantize = edges.Producer(reals, BuiltinOperator_DEQUANTIZE, 1);
    if (dequantize == nullptr || !graph.tensors[dequantize->inputs[0]].is_constant) continue;
    const int table = dequantize->inputs[0];
    const TensorInfo stored = graph.tensors[table], result = graph.tensors[node.outputs[0]];
    const bool may_change = kernels.is_builtin(node) && kernels.is_builtin(*dequantize);

    if (is_lookup && TypeSet{Type::kInt8, Type::kInt4, Type::kInt2}.Has(stored.type)) {
      const bool is_float =
          graph.tensors[reals].type == Type::kFloat32 && result.type == Type::kFloat32;
      if (may_change && is_float) nodes.back().inputs[1] = table;
    } else if (kByteSizedTypes.Has(stored.type) && !stored.quantization.per_channel() &&
               !stored.quantization.in_tensors()) {
      const int picked = graph.AddTensor({.name = result.name,
                                          .type = stored.type,
                                          .shape = result.shape,
                                          .quantization = stored.quantization});
      if (!may_change) continue;
      nodes.back().inputs[is_lookup ? 1 : 0] = table;
      nodes.back().outputs = {picked};
      nodes.push_back(*dequantize);
      nodes.back().inputs = {picked};
      nodes.back().outputs = node.outputs;
    }
  }
  graph.nodes = std::move(nodes);
}

}  // namespace flatrun
