#pragma once

#include <string>

#include "core/base/allocator.h"

namespace flatrun::test {

// Loads any bytes on both CPU backends and runs every entry. False if the reader refuses them.
bool Exercise(Bytes file);

// Runs a model on both CPU backends, and after a resize and a reset on three threads. Returns how
// those disagree, or nothing.
std::string Disagreement(Bytes file);

}  // namespace flatrun::test
