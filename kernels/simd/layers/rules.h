#pragma once

#include "kernels/simd/plan/rule.h"

namespace flatrun::simd {

extern const Rule kConvRule;
extern const Rule kMatMulRule;
extern const Rule kTransposedConvRule;
extern const Rule kMapRule;
extern const Rule kNormRule;
extern const Rule kAttentionRule;
extern const Rule kPadRule;
extern const Rule kJoinRule;
extern const Rule kSplitRule;
extern const Rule kGatherRule;
extern const Rule kArgMaxRule;
extern const Rule kViewRule;
extern const Rule kReduceRule;
extern const Rule kMaxPoolRule;
extern const Rule kAveragePoolRule;
extern const Rule kBilinearRule;
extern const Rule kNearestRule;
extern const Rule kSoftmaxRule;
extern const Rule kFourierRule;

}  // namespace flatrun::simd
