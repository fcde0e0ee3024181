#pragma once

#include "core/base/allocator.h"
#include "core/base/sanitizer.h"
#include "core/plan/plan.h"

namespace flatrun {

// Left after each block, so that AddressSanitizer sees a step that reaches for its neighbour.
constexpr size_t kArenaGap = kHasAddressSanitizer ? kAlignment : 0;

// Gives each step's scratch and outputs their places. A kernel that can work in place writes over
// its first input, if nothing reads that afterwards.
Status LayOutArena(Subgraph& subgraph, const Stage& stage, Plan& plan);

}  // namespace flatrun
