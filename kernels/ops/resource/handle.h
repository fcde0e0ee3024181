#pragma once

#include <string>

#include "core/runtime/op_context.h"
#include "core/runtime/state.h"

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

// The number of the resource that input 0 names, for State::Set. ResourceOf checks it.
inline int IdOf(const OpContext& op) { return *op.input(0).data<int32_t>(); }
// The value of that resource, or null.
Result<Object*> ResourceOf(const OpContext& op);

}  // namespace flatrun
