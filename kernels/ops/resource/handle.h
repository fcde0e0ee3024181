#pragma once

#include <memory>
#include <string>

#include "core/runtime/op_context.h"

namespace flatrun {

// Files from before the resource type have int32 handles.
constexpr Operand kHandle = {"handle", {Type::kResource, Type::kInt32}};

// The kernel of an operator that names a resource. It only gives a number, so it can be folded.
struct Handle {
  static constexpr Signature kSignature = {};

  Status Prepare(OpContext& op);
  Status Run(OpContext& op) const;

  Result<std::string> (*key_of)(const OpContext& op);
  int id;
};

// The slot of the resource that input 0 names.
Result<std::unique_ptr<Object>*> SlotOf(const OpContext& op);

}  // namespace flatrun
