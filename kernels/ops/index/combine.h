#pragma once

#include "core/runtime/op_context.h"
#include "kernels/ops/common/combiners.h"

namespace flatrun {

constexpr TypeSet kCombinedTypes = {kOrderedTypes, Type::kUInt64, Type::kBool};

// target[to + i] = combiner(target[to + i], source[from + i]), on the stored values of tensors of
// one of kCombinedTypes. With no combiner the source replaces the target.
void Combine(const Combiner* combiner, const Tensor& source, int from, Tensor& target, int to,
             int count);

// Calls `combine_all` with the tensor into which to Combine up to `terms` values for each element:
// the output, or for a long sum of floats a copy in double, which then goes back to the output.
Status Accumulate(const OpContext& op, const Combiner* combiner, int terms,
                  FunctionRef<Status(Tensor& totals)> combine_all);

// What a subgraph of two scalars computes: null if it returns the second. Refuses any other.
Result<const Combiner*> CombinerOf(const OpContext& op, int subgraph);

}  // namespace flatrun
