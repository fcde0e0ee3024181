#pragma once

#include <span>

#include "core/base/function_ref.h"

namespace flatrun {

// Sorts indices by `before`, and ties by index. One copy of the algorithm serves every caller.
void SortIndices(std::span<int> indices, FunctionRef<bool(int, int)> before);

}  // namespace flatrun
