#pragma once

#include <optional>

#include "core/graph/graph.h"
#include "kernels/ops/common/activation.h"

namespace flatrun::simd {

// The bounds of a node of the RELU family.
std::optional<Activation> ClampOf(const Node& node);

}  // namespace flatrun::simd
