#pragma once

#include "kernels/simd/plan/rule.h"

namespace flatrun::simd {

extern const Rule kRecodeRule;
extern const Rule kReshapeRule;

}  // namespace flatrun::simd
