#pragma once

// What the Flex TensorList operators share.

#include "core/runtime/kernel.h"
#include "kernels/ops/resource/tensor_list.h"

namespace flatrun {

constexpr Operand kList = {"list", Type::kVariant};
constexpr Operand kItemShape = {"element_shape", kIndexTypes};
constexpr Operand kItemIndex = {"index", kIndexTypes};
constexpr TypeSet kItemTypes = {kByteSizedTypes, Type::kString};

// The list in input 0.
Result<const TensorList*> InputList(const OpContext& op);
Status ExpectItemType(const TensorList& list, const Tensor& item);
// Gives output 0 the shape of a variant, and then the value.
Status PrepareListOutput(const OpContext& op);
Status SetListOutput(const OpContext& op, const TensorList& list);

// From a list of dimensions, or the scalar -1 for an unknown rank.
Result<PartialShape> ReadPartialShape(const Tensor& dims);
// What the two say together. Fails if they disagree.
Result<PartialShape> Merged(const PartialShape& a, const PartialShape& b);

}  // namespace flatrun
