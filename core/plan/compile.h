#pragma once

#include <memory>

#include "core/base/function_ref.h"
#include "core/plan/plan.h"

namespace flatrun {

// Prepares a stage's nodes, which gives every tensor in it its shape, and computes the values that
// follow from shapes. Returns the shapes that enter it.
Result<PlanKey> SettleShapes(Subgraph& subgraph, const Stage& stage);

// Compiles a stage whose shapes have settled. `find_room` is asked for the arena's size; if it or a
// delegate fails, the stage is compiled again with less left to that delegate.
Result<std::unique_ptr<Plan>> Compile(Subgraph& subgraph, const Stage& stage,
                                      FunctionRef<Status(uint64_t)> find_room);

// Compiles the nodes of one of a stage's steps without that step's delegate. The plan has no arena.
Result<std::unique_ptr<Plan>> CompileFallback(Subgraph& subgraph, const Stage& stage,
                                              const Step& step);

}  // namespace flatrun
