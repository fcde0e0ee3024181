#pragma once

// The descriptions of the file's operators that the optimiser reads. A node whose output is a View
// of its first input is described by that View.

#include <array>
#include <cstdint>

#include "core/optimize/view.h"

namespace flatrun {

// A function of one element of each operand. A truth value is 1 or 0.
enum class Function : uint8_t {
  kOther,  // It has no name here, so only its own kernel can compute it.

  // Of one operand.
  kMove,  // The stored value, of any type.
  kCopy,  // The number, which the output may store in another type.
  kAbs,
  kNegate,
  kSquare,
  kSqrt,
  kRsqrt,
  kExp,
  kLog,
  kSin,
  kCos,
  kLogistic,
  kTanh,
  kElu,
  kGelu,       // With a `parameter` other than 0, its approximation by tanh.
  kLeakyRelu,  // `parameter` is the slope.
  kHardSwish,
  kSilu,

  // Of two.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMaximum,
  kMinimum,
  kSquaredDifference,
  kPrelu,
  kPower,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,

  kSelect,  // condition ? x : y
};

constexpr int ArityOf(Function function) {
  return function == Function::kSelect ? 3 : function >= Function::kAdd ? 2 : 1;
}

// output = clamp(function(inputs), min, max), where the inputs broadcast.
struct Elementwise {
  bool clamps() const { return min > -__builtin_inff() || max < __builtin_inff(); }

  Function function = Function::kOther;
  float parameter = 0;
  float min = -__builtin_inff(), max = __builtin_inff();
};

struct Reduction {
  enum Kind : uint8_t { kSum, kMean, kProduct, kMaximum, kMinimum };

  Kind kind = kSum;
  unsigned axes = 0;  // Bit i is set if axis i is reduced.
};

// exp(beta x) / sum(exp(beta x)) along the last axis, or its logarithm.
struct Softmax {
  bool takes_log = false;
  float beta = 1;
};

// A batch of [rows, depth] x [depth, columns]. The operands' batch dimensions broadcast.
struct MatMul {
  Shape batch, left_batch, right_batch;
  int rows = 0, depth = 0, columns = 0;
  bool left_is_transposed = false, right_is_transposed = false;
};

// How many elements go before, after and between those of each axis. A negative edge cuts.
struct Padding {
  // Entry i of a list of pairs of before and after.
  int32_t& edge(int i) { return (i % 2 == 0 ? before : after)[i / 2]; }

  std::array<int32_t, kMaxRank> before{}, after{}, between{};
};

}  // namespace flatrun
