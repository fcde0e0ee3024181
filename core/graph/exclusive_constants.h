#pragma once

#include <vector>

#include "core/graph/model.h"

namespace flatrun {

// The large constants of a model whose bytes are nothing else's, so that changing them changes only
// their own values. `file` is the .tflite file. A hostile one can lay its weights over its names,
// options or other weights, and then there are none. A copy of one below `least_bytes` costs
// little.
std::vector<Bytes> FindExclusiveConstants(const Model& model, Bytes file,
                                          size_t least_bytes = 16 << 10);

}  // namespace flatrun
