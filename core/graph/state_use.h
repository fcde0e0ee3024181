#pragma once

#include "core/graph/model.h"

namespace flatrun {

// What a model keeps from run to run, leaving out what only CALL_ONCE writes.
struct StateUse {
  // A run may read a resource variable that an earlier run assigned.
  bool is_streaming = false;
  // It is streaming, or has variable tensors, or fills a table from its inputs.
  bool has_state = false;
};

StateUse FindStateUse(const Model& model);

}  // namespace flatrun
