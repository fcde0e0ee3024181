#pragma once

#include <string_view>

#include "core/base/allocator.h"
#include "core/base/status.h"

namespace flatrun {

// N strings are stored as: int32 N, N + 1 int32 offsets from the start, and then their bytes.

Status CheckStrings(Bytes bytes, int count);
// Of bytes that passed CheckStrings.
std::string_view StringAt(const std::byte* strings, int index);

}  // namespace flatrun
