#pragma once

#include "core/base/status.h"
#include "core/graph/model.h"

namespace flatrun {

// Checks every index and size, once, so that nothing after it has to: constants hold the bytes that
// their shapes need, and each tensor is written at most once, before it is read. It also numbers
// the nodes. A model built in code must pass it too.
Status Validate(Model& model);

}  // namespace flatrun
