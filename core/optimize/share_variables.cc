// READ_VARIABLE(v) -> the variable's own memory, if nothing assigns v afterwards. And in
// ASSIGN_VARIABLE(v, DYNAMIC_UPDATE_SLICE(READ_VARIABLE(v), ...)), the update writes that memory.
#include <map>
#include <utility>

#include "core/graph/calls.h"
#include "core/graph/state_use.h"
#include "core/optimize/graph_rewrites.h"
#include "schema/codes_generated.h"

namespace flatrun {
namespace {

using enum schema::BuiltinOperator;

// What the nodes after some point do with a variable.
struct Later {
  int assignments = 0;
  int next_value = kAbsent;  // What it is assigned, if that comes before any read.
};

// Whether `value` is `original` after some updates, and nothing else reads it on the way.
bool IsUpdateOf(int value, int original, const Edges& edges) {
  constexpr int kMostUpdates = 16;
  for (int i = 0; i < kMostUpdates; ++i) {
    const Node* update = edges.Producer(value, BuiltinOperator_DYNAMIC_UPDATE_SLICE, 3);
    if (update == nullptr || edges.reads(update->inputs[0]) > 1) return false;
    value = update->inputs[0];
    if (value == original) return true;
  }
  return false;
}

}  // namespace

void ShareVariables(Graph& graph, const Model& model, const KernelFacts& kernels) {
  const Edges edges(graph, kernels);
  // The host reads outputs after the run, when the variable may have changed.
  std::vector<bool> escapes(graph.tensors.size());
  for (const int output : graph.outputs) escapes[output] = true;

  std::map<VariableName, Later> variables;
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    Node& node = graph.nodes[i];
    // What these do to variables is not known, so nothing before them may share one.
    if (node.is_custom() || !kernels.is_builtin(node) || !CalleesOf(model, node).empty()) return;
    const bool assigns = node.op == BuiltinOperator_ASSIGN_VARIABLE;
    if (!assigns && node.op != BuiltinOperator_READ_VARIABLE) continue;
    if (node.inputs.size() != (assigns ? 2 : 1) || node.outputs.size() != (assigns ? 0 : 1)) return;
    const Node* handle = edges.Producer(node.inputs[0], BuiltinOperator_VAR_HANDLE, 0);
    const std::optional<VariableName> name =
        handle == nullptr ? std::nullopt : NameOfVariable(*handle);
    if (!name) return;

    Later& later = variables[*name];
    const int value = std::exchange(later.next_value, assigns ? node.inputs[1] : kAbsent);
    if (assigns) {
      ++later.assignments;
      continue;
    }
    const int read = node.outputs[0];
    const bool is_updated = later.assignments == 1 && IsUpdateOf(value, read, edges);
    const int shared = is_updated ? value : read;
    if ((later.assignments > 0 && !is_updated) || escapes[shared] ||
        !kByteSizedTypes.Has(graph.tensors[read].type)) {
      continue;
    }
    node.shares_variable = true;
    graph.tensors[shared].is_read_only = true;
  }
}

}  // namespace flatrun
