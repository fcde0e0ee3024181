#pragma once

#include <span>

#include "core/runtime/op_resolver.h"

namespace flatrun {

// Every kernel of this build: OpResolver(BuiltinOps()).
std::span<const OpEntry> BuiltinOps();

}  // namespace flatrun
