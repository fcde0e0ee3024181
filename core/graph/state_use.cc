#include "core/graph/state_use.h"

#include <algorithm>
#include <map>

#include "core/graph/calls.h"
#include "core/graph/options.h"

namespace flatrun {
namespace {

// The builtin operator that a node is, or that a Flex node on a resource is an alias of. A Flex
// handle is not followed, and so may name any variable.
int BuiltinOf(const Node& node) {
  if (!node.is_custom()) return node.op;
  const std::string_view name = node.custom_name;
  if (name == "FlexAssignVariableOp") return schema::BuiltinOperator_ASSIGN_VARIABLE;
  if (name == "FlexReadVariableOp") return schema::BuiltinOperator_READ_VARIABLE;
  const bool imports = name == "FlexLookupTableImportV2" || name == "FlexInitializeTableV2";
  return imports ? schema::BuiltinOperator_HASHTABLE_IMPORT : node.op;
}

class StateFinder {
 public:
  void Visit(const Graph& graph) {
    ++visit_;
    has_other_state_ |= std::ranges::any_of(graph.tensors, &TensorInfo::is_variable);
    std::vector<Variable*> by_handle(graph.tensors.size(), &unknown_);
    for (const Node& node : graph.nodes) {
      if (node.op == schema::BuiltinOperator_VAR_HANDLE && !node.outputs.empty()) {
        if (const auto name = NameOfVariable(node)) by_handle[node.outputs[0]] = &variables_[*name];
      }
      if (node.inputs.empty() || node.inputs[0] == kAbsent) continue;
      Variable& variable = *by_handle[node.inputs[0]];
      const int op = BuiltinOf(node);
      if (op == schema::BuiltinOperator_ASSIGN_VARIABLE) {
        variable.assigned_in_visit = any_.assigned_in_visit = visit_;
      } else if (op == schema::BuiltinOperator_READ_VARIABLE) {
        if (&variable != &unknown_ && variable.assigned_in_visit == visit_) continue;
        variable.is_read_first = any_.is_read_first = true;
      } else if (op == schema::BuiltinOperator_HASHTABLE_IMPORT) {
        has_other_state_ |= std::any_of(node.inputs.begin() + 1, node.inputs.end(), [&](int input) {
          return input != kAbsent && !graph.tensors[input].is_constant;
        });
      }
    }
  }

  StateUse Finish() const {
    bool is_streaming = Carries(unknown_, any_) || Carries(any_, unknown_);
    for (const auto& [name, variable] : variables_) is_streaming |= Carries(variable, variable);
    return {.is_streaming = is_streaming, .has_state = is_streaming || has_other_state_};
  }

 private:
  struct Variable {
    int assigned_in_visit = 0;
    bool is_read_first = false;  // Some subgraph reads it before it has assigned it.
  };

  static bool Carries(const Variable& written, const Variable& read) {
    return written.assigned_in_visit > 0 && read.is_read_first;
  }

  std::map<VariableName, Variable> variables_;
  Variable unknown_;  // A handle that was passed in as an argument may name any variable.
  Variable any_;
  int visit_ = 0;
  bool has_other_state_ = false;
};

}  // namespace

std::optional<VariableName> NameOfVariable(const Node& handle) {
  const auto& options = handle.options.As<schema::VarHandleOptions>();
  const std::string_view container = flatbuffers::GetStringView(options.container());
  const std::string_view name = flatbuffers::GetStringView(options.shared_name());
  if (container.size() + name.size() > kMaxVariableName) return std::nullopt;
  return VariableName(container, name);
}

StateUse FindStateUse(const Model& model) {
  std::vector<bool> runs_each_time = FindEntries(model);
  MarkCallees(model, runs_each_time, /*through_call_once=*/false);
  StateFinder finder;
  for (size_t i = 0; i < model.graphs.size(); ++i) {
    if (runs_each_time[i]) finder.Visit(model.graphs[i]);
  }
  return finder.Finish();
}

}  // namespace flatrun
