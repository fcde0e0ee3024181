#pragma once

#include <array>
#include <cstdint>

#include "core/graph/graph.h"

namespace flatrun::capi {

// A builtin operator's options, laid out as its TfLite...Params struct. The rest is zeros.
using BuiltinData = std::array<int32_t, 128>;

// Fails for a table of options whose struct is not known here.
Result<BuiltinData> BuiltinDataOf(const Node& node);

}  // namespace flatrun::capi
