#pragma once

#include "core/base/status.h"
#include "core/graph/graph.h"

namespace flatrun {

// Whether there is a table, of a type that is known to have fields.
bool HasFields(const Options& options);

// Fails if the node's options are another operator's, so that what they say would be ignored.
Status CheckOptionsType(const Node& node);

}  // namespace flatrun
