#pragma once

#include "kernels/simd/plan/rule.h"

namespace flatrun::simd {

extern const Rule kRecodeRule;
extern const Rule kReshapeRule;
extern const Rule kBinaryRule;
extern const Rule kUnaryRule;
extern const Rule kPadRule;
extern const Rule kJoinRule;
extern const Rule kSplitRule;

}  // namespace flatrun::simd
