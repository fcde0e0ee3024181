#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/capi/c_api_kernels.h"
#include "core/runtime/op_resolver.h"

namespace flatrun::capi {

// A kernel that the program wrote in C, and the nodes that it is for.
struct ForeignOp {
  bool Takes(const Node& node) const;

  int op = 0;
  std::string custom_name;
  int min_version = 1, max_version = 1;
  TfLiteRegistration functions{};
};

// A C kernel says only in `prepare` that a run decides its outputs' shapes, and by then the
// interpreter has planned the node. So an interpreter in which one says so is made a second time.
struct DynamicOutputs {
  bool are_planned = false, are_wanted = false;
};

// The builtin kernels, and these in their place.
OpResolver ResolverWith(std::span<const ForeignOp> ops, const Model& model,
                        const std::shared_ptr<DynamicOutputs>& dynamic);

}  // namespace flatrun::capi
