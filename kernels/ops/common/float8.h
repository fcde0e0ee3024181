#pragma once

#include <cstdint>

#include "core/graph/type.h"

namespace flatrun {

// `type` is kFloat8E4M3FN or kFloat8E5M2.
double DecodeFloat8(Type type, uint8_t bits);
// Rounds to nearest even. What is too large becomes infinity, or NaN in E4M3FN, which has none.
uint8_t EncodeFloat8(Type type, double value);

}  // namespace flatrun
