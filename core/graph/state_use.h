#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "core/graph/model.h"

namespace flatrun {

// A container, and a name within it.
using VariableName = std::pair<std::string_view, std::string_view>;
// Of a VAR_HANDLE. Nothing if it is too long, which the node's kernel refuses.
std::optional<VariableName> NameOfVariable(const Node& handle);

// What a model keeps from run to run, leaving out what only CALL_ONCE writes.
struct StateUse {
  // A run may read a resource variable that an earlier run assigned.
  bool is_streaming = false;
  // It is streaming, or has variable tensors, or fills a table from its inputs.
  bool has_state = false;
};

StateUse FindStateUse(const Model& model);

}  // namespace flatrun
