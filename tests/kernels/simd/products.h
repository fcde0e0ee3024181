#pragma once

// Nodes with random weights, which keep activations of about 1 at about that size.

#include "tests/kernels/simd/trial.h"

namespace flatrun::test {

struct ConvSpec {
  int outputs = 1, groups = 1;
  bool is_depthwise = false;
  int height = 1, width = 1, stride_h = 1, stride_w = 1, dilation_h = 1, dilation_w = 1;
  const char* padding = "SAME";
  const char* activation = "NONE";
  bool is_hybrid = false;  // Float activations with int8 weights.
};

// The weights and the bias, which may be absent, of a layer that reads `x`.
Ints WeightsAndBias(Trial& trial, int x, const Ints& dims, int unit_axis, bool is_hybrid = false);

int Conv(Trial& trial, int x, const ConvSpec& spec);
int FullyConnected(Trial& trial, int x, int outputs, const char* activation,
                   bool is_hybrid = false);

}  // namespace flatrun::test
