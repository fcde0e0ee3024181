#pragma once

// The patterns that the optimiser looks for, each in a spelling drawn at random.

#include "tests/kernels/simd/trial.h"

namespace flatrun::test {

int Transposed(Trial& trial, int x, const Ints& permutation);
int Reshaped(Trial& trial, int x, const Ints& dims);

// Along the last axis, with gains. It is an RMS norm unless it subtracts the mean.
int SpelledNorm(Trial& trial, int x, bool subtracts_mean);

struct AttentionSpec {
  int heads, key_heads, queries, keys, depth;
};
// From new inputs of [1, tokens, heads, depth], to an output in the same order.
int SpelledAttention(Trial& trial, const AttentionSpec& spec);

}  // namespace flatrun::test
