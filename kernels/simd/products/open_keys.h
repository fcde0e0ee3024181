#pragma once

#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// For the Attention that is being lowered: the value of an int32 that says, in each run, after how
// many keys its mask closes all the rest to every query. It serves as a Cut. kAbsent if the last
// step to its scores does not add a mask.
int AddOpenKeys(Lowering& lowering);

}  // namespace flatrun::simd
