#include "tests/kernels/simd/patterns.h"

#include <cmath>

namespace flatrun::test {
namespace {

int Scalar(Trial& trial, double value) { return trial.Constant(F32({}, {value})); }

int EitherWay(Trial& trial, const char* op, int a, int b) {
  return trial.Compute(op, {}, trial.OneIn(2) ? Ints{a, b} : Ints{b, a});
}

int Squared(Trial& trial, int x) {
  switch (trial.Between(0, 2)) {
    case 0:
      return trial.Compute("SQUARE", {}, {x});
    case 1:
      return trial.Compute("MUL", {}, {x, x});
    default:
      return trial.Compute("POW", {}, {x, Scalar(trial, 2)});
  }
}

int RowMean(Trial& trial, int x) {
  const bool sums = trial.OneIn(2);
  const int reduced = trial.Compute(
      sums ? "SUM" : "MEAN", {"ReducerOptions", {{"keep_dims", true}}}, {x, trial.List({-1})});
  return sums ? EitherWay(trial, "MUL", reduced, Scalar(trial, 1.0 / trial.DimsOf(x).back()))
              : reduced;
}

int Product(Trial& trial, int left, int right, bool adj_y) {
  return trial.Compute("BATCH_MATMUL", {"BatchMatMulOptions", {{"adj_y", adj_y}}}, {left, right});
}

// As [1, heads, keys, depth], where neighbouring heads share their keys or values.
int GroupedHeads(Trial& trial, const AttentionSpec& spec) {
  const auto [heads, groups, queries, keys, depth] = spec;
  const int own = Transposed(trial, trial.Input({1, keys, groups, depth}), {0, 2, 1, 3});
  if (groups == heads) return own;
  const int repeated = trial.Move("BROADCAST_TO", {},
                                  {Reshaped(trial, own, {groups, 1, keys, depth}),
                                   trial.List({groups, heads / groups, keys, depth})});
  return Reshaped(trial, repeated, {1, heads, keys, depth});
}

}  // namespace

int Transposed(Trial& trial, int x, const Ints& permutation) {
  return trial.Move("TRANSPOSE", {}, {x, trial.List(permutation)});
}

int Reshaped(Trial& trial, int x, const Ints& dims) {
  return trial.Move("RESHAPE", {}, {x, trial.List(dims)});
}

int SpelledNorm(Trial& trial, int x, bool subtracts_mean) {
  const auto by_column = [&] {
    return trial.Constant(trial.Fill(F32({}), {trial.DimsOf(x).back()}));
  };
  const int centered = subtracts_mean ? trial.Compute("SUB", {}, {x, RowMean(trial, x)}) : x;
  const int variance =
      EitherWay(trial, "ADD", RowMean(trial, Squared(trial, centered)), Scalar(trial, 1e-3));
  const int standard =
      trial.OneIn(2) ? EitherWay(trial, "MUL", centered, trial.Compute("RSQRT", {}, {variance}))
                     : trial.Compute("DIV", {}, {centered, trial.Compute("SQRT", {}, {variance})});
  const int scaled = EitherWay(trial, "MUL", standard, by_column());
  return trial.OneIn(2) ? scaled : EitherWay(trial, "ADD", scaled, by_column());
}

int SpelledAttention(Trial& trial, const AttentionSpec& spec) {
  const int query =
      Transposed(trial, trial.Input({1, spec.queries, spec.heads, spec.depth}), {0, 2, 1, 3});
  const int key = GroupedHeads(trial, spec), value = GroupedHeads(trial, spec);
  int scores = trial.OneIn(2) ? Product(trial, query, key, true)
                              : Product(trial, query, Transposed(trial, key, {0, 1, 3, 2}), false);
  const double scale = 1 / std::sqrt(spec.depth);
  const bool scales_in_softmax = trial.OneIn(3);
  if (!scales_in_softmax) scores = EitherWay(trial, "MUL", scores, Scalar(trial, scale));
  if (trial.OneIn(2)) {
    Numbers causal;
    for (int i = 0; i < spec.queries * spec.keys; ++i) {
      causal.push_back(i % spec.keys > i / spec.keys ? -INFINITY : 0);
    }
    scores = EitherWay(trial, "ADD", scores, trial.Input(F32({spec.queries, spec.keys}, causal)));
  }
  const int weights = trial.Compute(
      "SOFTMAX", {"SoftmaxOptions", {{"beta", scales_in_softmax ? scale : 1.0}}}, {scores});
  return Transposed(trial, Product(trial, weights, value, false), {0, 2, 1, 3});
}

}  // namespace flatrun::test
