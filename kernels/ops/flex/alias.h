#pragma once

// Runs a TensorFlow operator on the kernel of its builtin twin.

#include <memory>

#include "core/graph/options.h"
#include "kernels/ops/flex/alias_options.h"
#include "kernels/ops/op.h"

namespace flatrun::flex {

using KernelFactory = std::unique_ptr<Kernel> (*)();

// How TensorFlow's operator differs from its twin.
struct Differences {
  // Makes the twin's options from the node's attributes.
  Result<Options> (*options)(OptionsSource& source);
  // So many inputs at either end of the list are options to the twin.
  int leading_settings, trailing_settings;
  // The types of input 0 on which the two agree.
  TypeSet twin_types = kAllTypes;
  // The kernel for the types that the twin does not serve. It sees the twin's node too.
  KernelFactory otherwise;
  // These correct the outputs: their shapes after Prepare, and their values after Run.
  Status (*amend_shapes)(const OpContext& op);
  void (*amend_values)(const OpContext& op);
};

std::unique_ptr<Kernel> MakeAlias(Op twin, KernelFactory create_twin, const Differences& rule);

}  // namespace flatrun::flex

// Registers "Flex" + name. The fields of Differences follow the twin's name.
#define FLATRUN_FLEX_ALIAS(name, twin, ...)                                 \
  namespace flex {                                                          \
  constexpr Differences kDifferencesOf##name = {__VA_ARGS__};               \
  }                                                                         \
  std::unique_ptr<Kernel> CreateOp_##twin();                                \
  std::unique_ptr<Kernel> CreateCustomOp_Flex##name() {                     \
    return flex::MakeAlias(schema::BuiltinOperator_##twin, CreateOp_##twin, \
                           flex::kDifferencesOf##name);                     \
  }                                                                         \
  static_assert(true)
