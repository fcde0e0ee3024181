#pragma once

#include <cstdint>

#include "core/base/allocator.h"
#include "tests/support/model_builder.h"

namespace flatrun::test {

// A well-formed file with a few hostile shapes, values, types, options, scales or connections.
ModelFile Mutate(Bytes file, uint32_t seed);

// The first model, with the second one's nodes reading its tensors.
ModelFile Splice(Bytes first, Bytes second, uint32_t seed);

}  // namespace flatrun::test
