// Attention over a cache: it is read where it is, and only as far as the mask opens it.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "tests/kernels/simd/patterns.h"
#include "tests/kernels/simd/products.h"

namespace flatrun::test {
namespace {

const std::vector kFloat = {Type::kFloat32};
constexpr double kClosed = -2e38;

// Query q sees the keys below open[q].
Literal Mask(const Ints& open, int keys, double closed = kClosed) {
  Numbers mask;
  for (const int count : open) {
    for (int key = 0; key < keys; ++key) mask.push_back(key < count ? 0 : closed);
  }
  return F32({static_cast<int>(open.size()), keys}, mask);
}

// A cache of [heads, rows, columns], which the file may have transposed.
int TimesCache(Trial& trial, int left, int heads, int rows, int columns) {
  const bool is_transposed = trial.OneIn(2);
  const int cache =
      trial.Input(is_transposed ? Ints{heads, columns, rows} : Ints{heads, rows, columns});
  return trial.Compute("BATCH_MATMUL", {"BatchMatMulOptions", {{"adj_y", is_transposed}}},
                       {left, cache});
}

int Attend(Trial& trial, int heads, const Literals& masks) {
  const int queries = masks[0].dims[0], keys = masks[0].dims[1], depth = trial.Between(1, 20);
  const int query = trial.Input(trial.Fill(F32({}), {heads, queries, depth}, -0.5, 0.5));
  int scores = TimesCache(trial, query, heads, depth, keys);
  for (const Literal& mask : masks) scores = trial.Compute("ADD", {}, {scores, trial.Input(mask)});
  const int weights = trial.Compute("SOFTMAX", {"SoftmaxOptions", {{"beta", 1.0}}}, {scores});
  return TimesCache(trial, weights, heads, keys, trial.Between(1, 20));
}

Ints Causal(Trial& trial, int queries, int keys) {
  Ints open(queries);
  std::iota(open.begin(), open.end(), trial.Between(1, keys - queries + 1));
  return open;
}

TEST(TunedAttention, ReadsACacheInAnyLayoutUpToAnyKey) {
  RunTrials({60, 3, kFloat}, [](Trial& trial) {
    const int queries = trial.OneIn(3) ? trial.Between(10, 30) : trial.Between(1, 9);
    const int keys = trial.is_large ? trial.Between(900, 1100) : trial.Between(queries, 90);
    const Literal mask = Mask(Causal(trial, queries, keys), keys);
    trial.Check({Attend(trial, trial.Between(1, 3), {mask})}, {1e-4});
  });
}

TEST(TunedAttention, CutsACacheThatItRoundsToInt16) {
  RunTrials({6, 0, kFloat}, [](Trial& trial) {
    const int layer =
        FullyConnected(trial, trial.Input(F32({1, 64})), 64, "NONE", /*is_hybrid=*/true);
    const int keys = trial.Between(100, 150);
    trial.Check({layer, Attend(trial, 2, {Mask(Causal(trial, 50, keys), keys)})}, {2e-3});
  });
}

TEST(TunedAttention, WeighsClosedKeysWhereNothingElseIsOpen) {
  RunTrials({4, 0, kFloat},
            [](Trial& trial) { trial.Check({Attend(trial, 2, {Mask({3, 0, 5}, 50)})}, {1e-4}); });
  // The first mask closes what the second opens.
  RunTrials({4, 0, kFloat}, [](Trial& trial) {
    Numbers early(50, 0);
    std::fill_n(early.begin(), 4, -1e38);
    trial.Check({Attend(trial, 2, {F32({1, 50}, early), Mask({4}, 50, -1e38)})}, {1e-4});
  });
}

// Queries whose products are all 0 take the mean of the values that they see.
Result<Literals> MeanOfValues(int queries, const Literal& mask, const Numbers& values) {
  const int keys = static_cast<int>(values.size());
  const Literals inputs = {F32({queries, 4}), F32({keys, 4}), mask, F32({1, keys}, values)};
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  for (const Literal& input : inputs) graph.AddInput(input);
  const OpOptions transposed = {"BatchMatMulOptions", {{"adj_y", true}}};
  const int products = graph.Apply("BATCH_MATMUL", transposed, {0, 1}, F32({}));
  const int scores = graph.Apply("ADD", {}, {products, 2}, F32({}));
  const int weights =
      graph.Apply("SOFTMAX", {"SoftmaxOptions", {{"beta", 1.0}}}, {scores}, F32({}));
  graph.outputs = {graph.Apply("BATCH_MATMUL", transposed, {weights, 3}, F32({}))};
  return RunModel(model.Finish(), inputs, Backend::kCpu);
}

TEST(TunedAttention, NeverReadsTheEmptyPartOfACache) {
  Numbers values = Iota(32);
  values.resize(200, NAN);
  for (const int queries : {2, 20}) {
    ExpectOutputs(MeanOfValues(queries, Mask({21}, 200), values),
                  {F32({queries, 1}, Numbers(queries, 11))});
  }
}

}  // namespace
}  // namespace flatrun::test
