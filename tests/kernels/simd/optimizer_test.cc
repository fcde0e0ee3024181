// Each rewrite fires, and what it makes computes what the file's nodes do.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "tests/kernels/simd/patterns.h"
#include "tests/kernels/simd/products.h"

namespace flatrun::test {
namespace {

const std::vector kFloat = {Type::kFloat32};
constexpr Trial::Tolerance kSummed = {1e-4, 1};

// A large trial has layers of its own around the pattern.
void ExpectRewritten(Trial& trial, const Ints& outputs, const std::string& operations,
                     Trial::Tolerance tolerance = kSummed) {
  if (!trial.is_large) EXPECT_EQ(trial.Optimized(outputs), operations);
  trial.Check(outputs, tolerance);
}

TEST(Optimizer, FindsANormInAnySpelling) {
  RunTrials({40, 2, kFloat}, [](Trial& trial) {
    const int x = trial.Input(trial.ImageDims(trial.Between(2, 40)));
    ExpectRewritten(trial, {SpelledNorm(trial, x, trial.OneIn(2))}, "Norm");
  });
}

TEST(Optimizer, FindsAttentionInAnySpelling) {
  RunTrials({40, 2, kFloat}, [](Trial& trial) {
    const int key_heads = trial.Between(1, 3), least = trial.is_large ? 60 : 2;
    const AttentionSpec spec = {.heads = key_heads * trial.Between(1, 3),
                                .key_heads = key_heads,
                                .queries = trial.OneIn(4) ? 1 : trial.Between(least, least + 28),
                                .keys = trial.Between(least, least + 40),
                                .depth = trial.Between(2, 20)};
    ExpectRewritten(trial, {SpelledAttention(trial, spec)}, "Attention");
  });
}

TEST(Optimizer, AttendsInInt16AfterALayerThatRoundsToBytes) {
  RunTrials({3, 0, kFloat}, [](Trial& trial) {
    const int layer =
        FullyConnected(trial, trial.Input(F32({1, 64})), 64, "NONE", /*is_hybrid=*/true);
    const AttentionSpec spec = {2, trial.Between(1, 2), trial.Between(48, 60), trial.Between(1, 70),
                                trial.Between(1, 20)};
    trial.Check({layer, SpelledAttention(trial, spec)}, {2e-3});
  });
}

TEST(Optimizer, MakesOneMapOfARotaryEmbedding) {
  RunTrials({6, 0, kFloat}, [](Trial& trial) {
    const int tokens = trial.Between(1, 9), half = trial.Between(2, 20);
    const int x = trial.Input({tokens, 3, 2 * half});
    const auto turned = [&](int first) {
      const int part =
          trial.Move("SLICE", {}, {x, trial.List({0, 0, first}), trial.List({-1, -1, half})});
      return trial.Compute("MUL", {}, {part, trial.Input({tokens, 1, half})});
    };
    ExpectRewritten(trial, {trial.Compute("SUB", {}, {turned(0), turned(half)})}, "Map");
  });
}

TEST(Optimizer, MakesOneMapOfAGateAndItsMask) {
  RunTrials({6, 1, kFloat}, [](Trial& trial) {
    const Ints dims = trial.Dims(2);
    const int x = trial.Input(dims), limit = trial.Input({dims[1]});
    const int silu = trial.Compute("MUL", {}, {x, trial.Compute("LOGISTIC", {}, {x})});
    const int mask = trial.Apply("GREATER", {}, {x, limit}, Bool({}), 1)[0];
    ExpectRewritten(trial, {trial.Compute("SELECT_V2", {}, {mask, silu, limit})}, "Map");
  });
}

TEST(Optimizer, CancelsTransposesEvenAroundAnActivation) {
  RunTrials({4, 0, kFloat}, [](Trial& trial) {
    const int there = Transposed(trial, trial.Input({2, 3, 4, 5}), {0, 3, 1, 2});
    const bool activates = trial.OneIn(2);
    const int back =
        Transposed(trial, activates ? trial.Compute("TANH", {}, {there}) : there, {0, 2, 3, 1});
    ExpectRewritten(trial, {back}, activates ? "Map" : "Reshape");
  });
}

TEST(Optimizer, GivesPaddingToTheConvolution) {
  RunTrials({5, 0}, [](Trial& trial) {
    const int x = trial.Input(trial.ImageDims(3));
    const int padded = trial.Move("PAD", {}, {x, trial.List({0, 0, 2, 1, 0, 3, 0, 0}, {4, 2})});
    ExpectRewritten(trial, {Conv(trial, padded, {.outputs = 5, .height = 3, .width = 2})},
                    "CONV_2D");
  });
}

int RandomView(Trial& trial, int x) {
  Ints dims = trial.DimsOf(x), list(dims.size());
  const int axis = trial.Between(0, static_cast<int>(dims.size()) - 1);
  switch (trial.Between(0, 4)) {
    case 0:
      std::iota(list.begin(), list.end(), 0);
      std::swap(list[axis], list[trial.Between(0, axis)]);
      return Transposed(trial, x, list);
    case 1:
      std::swap(dims[axis], dims.back());
      return Reshaped(trial, x, dims);
    case 2:
      list[axis] = trial.Between(0, dims[axis] / 2);
      dims[axis] -= list[axis];
      return trial.Move("SLICE", {}, {x, trial.List(list), trial.List(dims)});
    case 3:
      return trial.Move("REVERSE_V2", {}, {x, trial.List({axis})});
    default:
      std::ranges::fill(list, 1);
      list[axis] = trial.is_large ? 1 : 2;
      return trial.Move("TILE", {}, {x, trial.List(list)});
  }
}

// Each keeps numbers of about 1 at about that size.
int RandomFunction(Trial& trial, int x, const Ints& earlier) {
  if (trial.OneIn(2)) {
    return trial.Compute(
        trial.OneOf({"ABS", "NEG", "LOGISTIC", "TANH", "RELU", "RELU6", "HARD_SWISH"}), {}, {x});
  }
  Ints dims = trial.DimsOf(x);
  int other = earlier[trial.Between(0, static_cast<int>(earlier.size()) - 1)];
  if (trial.DimsOf(other) != dims) {
    for (int& dim : dims) dim = trial.OneIn(3) ? 1 : dim;
    other = trial.Input(dims);
  }
  return trial.Compute(trial.OneOf({"ADD", "SUB", "MUL", "MAXIMUM"}), {},
                       trial.OneIn(2) ? Ints{x, other} : Ints{other, x});
}

TEST(Optimizer, KeepsTheValuesOfAnyViewsAndFunctions) {
  RunTrials({150, 4, {Type::kFloat32, Type::kFloat32, Type::kInt8}}, [](Trial& trial) {
    Ints made = {trial.Input(trial.ImageDims(trial.Between(1, 9)))}, outputs;
    if (trial.OneIn(3)) made.push_back(Conv(trial, made[0], {.outputs = trial.DimsOf(made[0])[3]}));
    for (int steps = trial.Between(2, 7); steps > 0; --steps) {
      made.push_back(trial.OneIn(2) ? RandomView(trial, made.back())
                                    : RandomFunction(trial, made.back(), made));
      if (steps == 1 || trial.OneIn(6)) outputs.push_back(made.back());
    }
    trial.Check(outputs, {1e-4, 6});
  });
}

TEST(Optimizer, TakesSinesOfAnySize) {
  RunTrials({8, 0, kFloat}, [](Trial& trial) {
    const double most = trial.OneOf({4.0, 500.0, 2e4, 1e9});
    const int x = trial.Input(trial.Fill(F32({}), {301}, -most, most));
    trial.Check({trial.Compute("SIN", {}, {x}), trial.Compute("COS", {}, {x})}, {3e-7});
  });
}

}  // namespace
}  // namespace flatrun::test
