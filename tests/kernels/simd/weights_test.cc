// Weights are held once, as narrow as the file has them.

#include <gtest/gtest.h>

#include <utility>

#include "core/runtime/placement.h"
#include "kernels/simd/micro/target.h"
#include "tests/kernels/simd/products.h"

namespace flatrun::test {
namespace {

// Natively the int8 dot product is scalar code that reads unsigned bytes.
void OnEachDotProduct(const std::function<void()>& run) {
  run();
#ifndef __wasm__
  const simd::Int8Dot probed =
      std::exchange(simd::CurrentTarget().int8_dot, simd::Int8Dot::kUnsigned);
  run();
  simd::CurrentTarget().int8_dot = probed;
#endif
}

Literal Steps(Trial& trial, Type type, const Ints& dims) {
  const int most = 1 << (BitsOf(type) - 1);
  Numbers steps(Count(dims));
  for (double& step : steps) step = trial.Between(-most, most - 1);
  return Of(type, dims, steps);
}

// [units, depth] in one of the forms that converters write, with real values below about 0.1.
Literal StoredMatrix(Trial& trial, int form, int units, int depth) {
  if (form < 2) return trial.Fill(form == 0 ? F32({}) : F16({}), {units, depth}, -0.1, 0.1);
  const Type type =
      std::array{Type::kInt8, Type::kInt4, Type::kInt2, Type::kInt8, Type::kInt4}[form - 2];
  const double scale = 0.2 / (1 << BitsOf(type));
  const Literal steps = Steps(trial, type, {units, depth});
  if (form >= 5) {
    return steps.Blockwise(
        32, {trial.Fill(trial.OneOf({F16({}), F32({})}), {units, depth / 32}, scale / 4, scale)});
  }
  std::vector<float> scales(units);
  for (float& it : scales) it = static_cast<float>(trial.Real(scale / 4, scale));
  return steps.PerChannel(scales);
}
constexpr int kForms = 7;

TEST(NarrowWeights, ServeAnyNumberOfRows) {
  OnEachDotProduct([] {
    int turn = 0;
    RunTrials({4 * kForms, 0, {Type::kFloat32}}, [&](Trial& trial) {
      const int form = turn % kForms, rows = std::array{1, 2, 3, 13}[turn++ / kForms % 4];
      const int units = trial.Between(130, 170), depth = 32 * trial.Between(4, 5);
      int weights = trial.Constant(StoredMatrix(trial, form, units, depth));
      if (form == 1 || (form > 1 && trial.OneIn(4)))
        weights = trial.Compute("DEQUANTIZE", {}, {weights});
      trial.Check({trial.Compute("FULLY_CONNECTED", {}, {trial.Input({rows, depth}), weights, -1})},
                  {0.02});
    });
  });
}

TEST(NarrowWeights, MeetEachImageOfAConvolutionOnItsOwnScale) {
  OnEachDotProduct([] {
    RunTrials({10, 1, {Type::kFloat32}}, [](Trial& trial) {
      const int groups = trial.OneIn(4) ? 2 : 1;
      const int x = trial.Input(trial.ImageDims(groups * trial.Between(12, 17)));
      const ConvSpec spec = {.outputs = groups * trial.Between(40, 44),
                             .groups = groups,
                             .height = 3,
                             .width = 3,
                             .stride_h = trial.Between(1, 2),
                             .stride_w = 2,
                             .is_hybrid = true};
      trial.Check({Conv(trial, x, spec)}, {0.05});
    });
  });
}

constexpr int kSide = 256;

// Multiplies x[rows, kSide] by the weights, where rows may be resized.
ModelBuilder Multiplying(const Literal& weights) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const int x = graph.AddInput(F32({1, kSide}).Dynamic({-1, kSide}));
  int matrix = graph.AddTensor(weights.Constant());
  if (weights.type == Type::kFloat16)
    matrix = graph.Apply("DEQUANTIZE", {}, {matrix}, F32(weights.dims));
  graph.outputs = {graph.Apply("FULLY_CONNECTED", {}, {x, matrix, -1}, F32({1, weights.dims[0]}))};
  return model;
}

TEST(PackedWeights, TakeThePlaceOfTheFilesForEveryShapeAndFork) {
  int form = 0;
  RunTrials({kForms, 0, {Type::kFloat32}}, [&](Trial& trial) {
    const ModelFile file =
        Multiplying(StoredMatrix(trial, form++ % kForms, 2 * kSide + 3, kSide)).Write();
    const auto first = Load(file, Backend::kCpu).value;
    const auto fork = first->Fork().value;
    for (const int rows : {1, 50, 2}) ASSERT_TRUE(Invoke(*fork, {F32({rows, kSide})}).status.ok());
    // A bias, a scale and a sum for each unit, and the last panel.
    EXPECT_LT(first->memory().packed, 12 * (2 * kSide + 3) + file.size() / 20) << "form " << form;
  });
}

TEST(PackedWeights, AreGivenBackToWhoeverAsksForTheTensor) {
  int form = 0;
  RunTrials({kForms, 0, {Type::kFloat32}}, [&](Trial& trial) {
    const Literal weights = StoredMatrix(trial, form++ % kForms, trial.Between(70, 90), kSide);
    const auto interpreter = Load(Multiplying(weights).Write(), Backend::kCpu).value;
    Subgraph& graph = interpreter->subgraph(0);
    const int index = graph.graph().nodes[0].inputs[weights.type == Type::kFloat16 ? 0 : 1];
    const Tensor& tensor = graph.tensor(index);
    EXPECT_EQ(interpreter->model().weights().UseOf(tensor.info().data),
              WeightStore::Use::kOverwritten);
    ASSERT_TRUE(graph.Materialize(index).ok());
    EXPECT_TRUE(std::ranges::equal(std::span(tensor.bytes(), tensor.byte_size()), weights.bytes))
        << "form " << form;
  });
}

}  // namespace
}  // namespace flatrun::test
