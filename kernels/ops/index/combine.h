#pragma once

#include <cstdint>

#include "core/runtime/op_context.h"
#include "kernels/ops/common/walk.h"

namespace flatrun {

// What becomes of an element when another arrives. On bools, kAdd is or and kMultiply is and.
enum class Combiner : uint8_t { kReplace, kAdd, kMultiply, kMinimum, kMaximum };

constexpr TypeSet kCombinedTypes = {kIntegerTypes, kFloatTypes, Type::kBool};

// target = combiner(target, source) over a walk whose first operand is the source and whose second
// is the target, offset by `from` and `to`. Both have the same one of kCombinedTypes.
void Combine(Combiner combiner, const Tensor& source, Tensor& target, const Walk& walk, int from,
             int to);

// What a subgraph of two scalars computes. Refuses one that is no Combiner.
Result<Combiner> CombinerOf(const OpContext& op, int subgraph);

}  // namespace flatrun
