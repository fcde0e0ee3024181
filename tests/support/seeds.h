#pragma once

#include <cstdint>
#include <string>

#include "core/base/allocator.h"
#include "tests/support/model_builder.h"

namespace flatrun::test {

// If FLATRUN_SEEDS names a folder, saves the model there for the fuzzers to start from. The first
// values of each input go in its buffer, which the reader ignores.
void SaveSeed(const ModelBuilder& model);

void SaveFile(const std::string& path, const ModelFile& file);

// The same on every target.
uint32_t Fingerprint(Bytes file);

}  // namespace flatrun::test
