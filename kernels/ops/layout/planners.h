#pragma once

// The views that delegates share with the plain kernels.

#include "kernels/ops/layout/view.h"

namespace flatrun {

extern const ViewOp::Planner kPlanSlice, kPlanStridedSlice;
extern const ViewOp::Planner kPlanTranspose, kPlanDepthToSpace, kPlanSpaceToDepth;

}  // namespace flatrun
