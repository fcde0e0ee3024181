#pragma once

// The internal operators that rewrites produce. Each stands for some nodes of the file, which run
// on their plain kernels if a delegate cannot run it.

#include <array>
#include <cstdint>
#include <vector>

#include "core/optimize/descriptions.h"

namespace flatrun {

// An expression that gives each element of the output from one element of each input.
struct Map {
  static constexpr size_t kMostOperands = 8, kMostInstructions = 24;

  // An instruction's result is known by its index, and operand i by ~i.
  using Id = int8_t;
  struct Instruction : Elementwise {
    std::array<Id, 3> arguments{};
  };

  // Whether it only moves elements, as a transpose or a reshape does.
  bool is_view() const { return instructions[0].function == Function::kMove; }

  int count = 0;
  bool is_int32 = false;                  // Otherwise it computes in float32.
  std::vector<View> operands;             // How each input is read.
  std::vector<Instruction> instructions;  // The last gives the output.
};

// Layer norm, or RMS norm if the mean is not subtracted, of each row:
//   scale * (x - mean) / sqrt(mean((x - mean)^2) + epsilon) * gains + offsets.
// The inputs are x, the gains and the offsets. The last two may be absent.
struct Norm {
  int rows = 0, width = 0;
  bool subtracts_mean = false;
  float epsilon = 0, scale = 1;
};

// softmax(beta * scores(query x key^T)) x value, for each head. The inputs are the query, the key,
// the value, and then the operands of `scores` but its first.
struct Attention {
  int heads = 0, queries = 0, keys = 0, depth = 0, value_depth = 0;
  View query;   // As [heads, queries, depth].
  View key;     // As [heads, keys, depth]. Grouped heads repeat one matrix.
  View value;   // As [heads, value_depth, keys].
  View output;  // Where each of [heads, queries, value_depth] is written.
  // The scale, mask, bias or cap, over [heads, queries, keys]. Its first operand is the products.
  // It has no instructions if they go straight to the softmax.
  Map scores;
  float beta = 1;
};

}  // namespace flatrun
