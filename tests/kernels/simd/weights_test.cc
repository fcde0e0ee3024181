// Weights are held once, as narrow as the file has them.

#include <gtest/gtest.h>

#include "core/runtime/placement.h"
#include "kernels/simd/micro/target.h"
#include "tests/kernels/simd/products.h"

namespace flatrun::test {
namespace {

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
  int turn = 0;
  RunTrials({12 * kForms, 0, {Type::kFloat32}}, [&](Trial& trial) {
    const int form = turn % kForms, rows = std::array{1, 2, 3, 13}[turn++ / kForms % 4];
    const int units = trial.Between(130, 290), depth = 32 * trial.Between(4, 5);
    int weights = trial.Constant(StoredMatrix(trial, form, units, depth));
    if (form == 1 || (form > 1 && trial.OneIn(4)))
      weights = trial.Compute("DEQUANTIZE", {}, {weights});
    trial.Check({trial.Compute("FULLY_CONNECTED", {}, {trial.Input({rows, depth}), weights, -1})},
                {0.02});
  });
}

// With a DEQUANTIZE the input is not rounded. One row widens the weights in registers, and many
// rows in memory.
TEST(NarrowWeights, ThatAreDequantizedGiveOneRowTheBitsThatItHasAmongMany) {
  RunTrials({24, 0, {Type::kFloat32}}, [](Trial& trial) {
    const int units = trial.Between(130, 290), depth = 4 * trial.Between(32, 41);
    const int stored = trial.Constant(StoredMatrix(trial, trial.Between(2, 3), units, depth));
    const int weights = trial.Compute("DEQUANTIZE", {}, {stored}), many = trial.Input({13, depth});
    const auto first_row = [&](int x) {
      return trial.Move("SLICE", {}, {x, trial.List({0, 0}), trial.List({1, -1})});
    };
    const auto times = [&](int x) {
      return trial.Compute("FULLY_CONNECTED", {}, {x, weights, -1});
    };
    const int alone = times(first_row(many));
    trial.Check({alone}, kRounded);
    trial.Check({trial.Compute("SUB", {}, {alone, first_row(times(many))})}, kExact);
  });
}

TEST(NarrowWeights, MeetEachImageOfAConvolutionOnItsOwnScale) {
  RunTrials({18, 2, {Type::kFloat32}}, [](Trial& trial) {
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
}

constexpr int kSide = 256;

// At most, of a file of more than 2 * kSide units.
size_t LastPanelBytes(const ModelFile& file) {
  const simd::Target& target = simd::CurrentTarget();
  return file.size() / (2 * kSide) * (target.lanes * target.widest_panel + 12);
}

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
    EXPECT_LT(first->memory().packed, 12 * (2 * kSide + 3) + LastPanelBytes(file))
        << "form " << form;
  });
}

TEST(PackedWeights, InBlocksShareTheirSumsAmongLayersWithNoBias) {
  RunTrials({1, 0, {Type::kFloat32}}, [](Trial& trial) {
    ModelBuilder model = Multiplying(StoredMatrix(trial, kForms - 1, kSide, kSide));
    GraphBuilder& graph = model.graphs[0];
    const int x = graph.nodes[0].inputs[0], weights = graph.nodes[0].inputs[1];
    const Literals inputs = {trial.Fill(F32({}), {1, kSide}, -0.1, 0.1)};
    const auto packed_with_layer = [&](int bias) {
      graph.outputs.push_back(graph.Apply("FULLY_CONNECTED", {}, {x, weights, bias}, F32({})));
      const ModelFile file = model.Finish();
      const auto interpreter = Load(file, Backend::kCpu).value;
      Literals expected = RunModel(file, inputs, Backend::kReference).value;
      for (Literal& output : expected) output = output.Within(0.02);
      ExpectOutputs(Invoke(*interpreter, inputs), expected);
      return interpreter->memory().packed;
    };
    const auto packed = packed_with_layer(-1);
    EXPECT_EQ(packed_with_layer(-1), packed);
    EXPECT_GT(packed_with_layer(graph.AddTensor(F32({kSide}, Iota(kSide)).Constant())), packed);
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

TEST(PackedWeights, AreGivenBackFromAnyOrder) {
  RunTrials({1, 0, {Type::kFloat32}}, [&](Trial& trial) {
    const auto expect_restored = [](const char* op, const OpOptions& options, Literals operands) {
      ModelBuilder model;
      GraphBuilder& graph = model.AddGraph();
      Ints indices;
      for (const Literal& it : operands) {
        indices.push_back(it.role == Literal::Role::kPlain ? graph.AddInput(it)
                                                           : graph.AddTensor(it));
      }
      graph.outputs = {graph.Apply(op, options, indices, F32({}))};
      const auto interpreter = Load(model.Write(), Backend::kCpu).value;
      const Tensor& weights = interpreter->subgraph(0).tensor(1);
      EXPECT_EQ(interpreter->model().weights().UseOf(weights.info().data),
                WeightStore::Use::kOverwritten);
      ASSERT_TRUE(interpreter->subgraph(0).Materialize(1).ok());
      EXPECT_TRUE(
          std::ranges::equal(std::span(weights.bytes(), weights.byte_size()), operands[1].bytes))
          << op;
    };
    expect_restored("BATCH_MATMUL", {}, {F32({5, 20}), trial.Fill(F32({}), {20, 144}).Constant()});
    expect_restored("TRANSPOSE_CONV", {"TransposeConvOptions", {{"stride_h", 2}, {"stride_w", 2}}},
                    {I32({4}, {1, 8, 8, 16}).Constant(),
                     trial.Fill(F32({}), {16, 3, 3, 8}).Constant(), F32({1, 4, 4, 8})});
  });
}

TEST(PackedWeights, ServeALookupInTheSameTable) {
  int form = 0;
  RunTrials({kForms, 0, {Type::kFloat32}}, [&](Trial& trial) {
    constexpr int kUnits = 2 * kSide + 3;
    const Literal table = StoredMatrix(trial, form++ % kForms, kUnits, kSide);
    if (table.type == Type::kFloat16) return;
    ModelBuilder model = Multiplying(table);
    GraphBuilder& graph = model.graphs[0];
    const Literal ids = I32({5}, {0, kUnits - 1, 77, kUnits - 9, 1});
    graph.outputs.push_back(graph.Apply("EMBEDDING_LOOKUP", {},
                                        {graph.AddInput(ids), graph.nodes[0].inputs[1]}, F32({})));
    const ModelFile file = model.Finish();
    const auto interpreter = Load(file, Backend::kCpu).value;
    const Literals inputs = {F32({1, kSide}), ids};
    ExpectOutputs(Invoke(*interpreter, inputs), RunModel(file, inputs, Backend::kReference).value);
    EXPECT_LT(interpreter->memory().packed, 12 * kUnits + LastPanelBytes(file)) << "form " << form;
  });
}

}  // namespace
}  // namespace flatrun::test
