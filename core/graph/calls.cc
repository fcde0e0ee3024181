#include "core/graph/calls.h"

#include <algorithm>

#include "core/graph/options.h"

namespace flatrun {
namespace {

template <typename Table>
std::vector<int> LoopParts(const Options& options) {
  return {options.As<Table>().cond_subgraph_index(), options.As<Table>().body_subgraph_index()};
}

std::vector<int> NamedSubgraphs(const Node& node) {
  const Options& options = node.options;
  switch (node.op) {
    case schema::BuiltinOperator_CALL:
      return {static_cast<int>(options.As<schema::CallOptions>().subgraph())};
    case schema::BuiltinOperator_CALL_ONCE:
      return {options.As<schema::CallOnceOptions>().init_subgraph_index()};
    case schema::BuiltinOperator_STABLEHLO_COMPOSITE:
      return {options.As<schema::StableHLOCompositeOptions>().decomposition_subgraph_index()};
    case schema::BuiltinOperator_IF:
      return {options.As<schema::IfOptions>().then_subgraph_index(),
              options.As<schema::IfOptions>().else_subgraph_index()};
    case schema::BuiltinOperator_WHILE:
      return LoopParts<schema::WhileOptions>(options);
    case schema::BuiltinOperator_STABLEHLO_WHILE:
      return LoopParts<schema::StablehloWhileOptions>(options);
    case schema::BuiltinOperator_STABLEHLO_CASE: {
      const Dims branches =
          AsSpan(options.As<schema::StablehloCaseOptions>().branch_subgraph_indices());
      return {branches.begin(), branches.end()};
    }
    default:
      return {};
  }
}

}  // namespace

std::vector<int> CalleesOf(const Model& model, const Node& node) {
  std::vector<int> callees = NamedSubgraphs(node);
  std::erase_if(callees,
                [&](int callee) { return callee < 0 || callee >= std::ssize(model.graphs); });
  return callees;
}

std::vector<bool> FindEntries(const Model& model) {
  std::vector<bool> is_entry(model.graphs.size());
  is_entry[0] = true;
  for (const SignatureDef& signature : model.signatures) is_entry[signature.subgraph] = true;
  return is_entry;
}

void MarkCallees(const Model& model, std::vector<bool>& marked, bool through_call_once) {
  std::vector<int> pending;
  for (int i = 0; i < std::ssize(marked); ++i) {
    if (marked[i]) pending.push_back(i);
  }
  while (!pending.empty()) {
    const Graph& caller = model.graphs[pending.back()];
    pending.pop_back();
    for (const Node& node : caller.nodes) {
      if (node.op == schema::BuiltinOperator_CALL_ONCE && !through_call_once) continue;
      for (const int callee : CalleesOf(model, node)) {
        if (!marked[callee]) pending.push_back(callee);
        marked[callee] = true;
      }
    }
  }
}

}  // namespace flatrun
