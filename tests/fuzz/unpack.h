#pragma once

#include <optional>

#include "core/base/allocator.h"
#include "tests/support/model_builder.h"

namespace flatrun::test {

// What a tensor's buffer holds, in a file that the reader takes. Seeds keep inputs' values there.
Bytes StoredValues(Bytes file, int subgraph, int tensor);

// The inverse of ModelBuilder::Finish. Any tensor with a buffer comes back as a constant, so inputs
// keep the values that a seed stores for them. Nothing comes of a file that the reader refuses.
std::optional<ModelBuilder> Unpack(Bytes file);

}  // namespace flatrun::test
