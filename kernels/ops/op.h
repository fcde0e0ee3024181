#pragma once

// What every kernel file includes.

#include <memory>

#include "core/optimize/descriptions.h"
#include "core/runtime/kernel.h"
#include "core/runtime/op_context.h"

// Registers a kernel under a schema::BuiltinOperator's name, or a custom operator's. The build
// gathers the lines that start with these macros into one constant table.
#define FLATRUN_OP(name, ...) FLATRUN_DEFINE_FACTORY(CreateOp_##name, __VA_ARGS__)
#define FLATRUN_CUSTOM_OP(name, ...) FLATRUN_DEFINE_FACTORY(CreateCustomOp_##name, __VA_ARGS__)

#define FLATRUN_DEFINE_FACTORY(function, ...)                            \
  std::unique_ptr<Kernel> function() { return MakeKernel(__VA_ARGS__); } \
  static_assert(true)
