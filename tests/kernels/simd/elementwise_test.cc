#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>

#include "tests/kernels/simd/trial.h"

namespace flatrun::test {
namespace {

constexpr const char* kUnaryOps[] = {"ABS",  "ELU",      "EXP",  "GELU",        "HARD_SWISH",
                                     "LOG",  "LOGISTIC", "NEG",  "RELU_0_TO_1", "RSQRT",
                                     "SQRT", "SQUARE",   "TANH", "LEAKY_RELU"};

OpOptions UnaryOptions(const std::string& op, Trial& trial) {
  if (op == "GELU") return {"GeluOptions", {{"approximate", trial.OneIn(2)}}};
  if (op == "LEAKY_RELU") return {"LeakyReluOptions", {{"alpha", trial.Real(-1.5, 1.5)}}};
  return {};
}

Ints Broadcastable(Ints dims, Trial& trial) {
  if (trial.OneIn(3)) return dims;
  for (int& dim : dims) dim = trial.OneIn(2) ? 1 : dim;
  dims.erase(dims.begin(), dims.begin() + trial.Between(0, static_cast<int>(dims.size())) / 2);
  return dims;
}

const Numbers kEdges = {0,       -0.0, 1,     -1,   INFINITY, -INFINITY, NAN,  -NAN, 1e-40,
                        FLT_MIN, 1e30, -1e30, 88.7, 88.8,     -87,       -104, 20,   -20};

TEST(TunedBinary, BroadcastsEitherOperand) {
  RunTrials({200, 15}, [](Trial& trial) {
    const auto [op, table] =
        trial.OneOf<std::pair<std::string, const char*>>({{"ADD", "AddOptions"},
                                                          {"SUB", "SubOptions"},
                                                          {"MUL", "MulOptions"},
                                                          {"DIV", "DivOptions"},
                                                          {"MAXIMUM", nullptr},
                                                          {"MINIMUM", nullptr},
                                                          {"SQUARED_DIFFERENCE", nullptr},
                                                          {"PRELU", nullptr}});
    const Ints dims = trial.Dims(trial.Between(0, 5));
    const int x = trial.Input(trial.OneIn(3) ? Broadcastable(dims, trial) : dims);
    const Literal other = trial.Fill(trial.Declare(trial.type), Broadcastable(dims, trial),
                                     op == "DIV" ? 0.5 : -2, 2);
    const int y = trial.OneIn(2) ? trial.Constant(other) : trial.Input(other);
    OpOptions options;
    if (table != nullptr) options = {table, {{"fused_activation_function", trial.Activation()}}};
    trial.Check({trial.Compute(op, options, {x, y})}, {.steps = 1});
  });
}

TEST(TunedBinary, TreatsEdgeValuesAsThePlainKernelsDo) {
  RunTrials({1, 0}, [](Trial& trial) {
    const int count = static_cast<int>(kEdges.size());
    const int x = trial.Input(F32({count, 1}, kEdges)), y = trial.Input(F32({count}, kEdges));
    Ints results = {
        trial.Compute("ADD", {"AddOptions", {{"fused_activation_function", "RELU6"}}}, {x, y})};
    for (const char* op : {"SUB", "MUL", "DIV", "MAXIMUM", "MINIMUM", "PRELU"}) {
      results.push_back(trial.Compute(op, {}, {x, y}));
    }
    trial.Check(results, kExact);
  });
}

TEST(TunedUnary, MatchesThePlainKernels) {
  RunTrials({140, 5}, [](Trial& trial) {
    const std::string op = kUnaryOps[trial.Between(0, std::size(kUnaryOps) - 1)];
    const bool is_partial = op == "LOG" || op == "SQRT" || op == "RSQRT";
    const int x = trial.Input(trial.Fill(
        trial.Declare(trial.type, 8), trial.Dims(trial.Between(0, 2)), is_partial ? 0.1 : -7, 7));
    trial.Check({trial.Compute(op, UnaryOptions(op, trial), {x})}, {1e-6, 1});
  });
}

TEST(TunedUnary, TreatsEdgeValuesAsThePlainKernelsDo) {
  for (const char* op : kUnaryOps) {
    RunTrials({4, 0, {Type::kFloat32}}, [&](Trial& trial) {
      const int x = trial.Input(F32({static_cast<int>(kEdges.size())}, kEdges));
      trial.Check({trial.Compute(op, UnaryOptions(op, trial), {x})}, {1e-6});
    });
  }
}

// The trials allow an absolute error, which would hide a wrong result near 0.
TEST(TunedUnary, SmallResultsKeepTheirPrecision) {
  struct Case {
    const char* op;
    double (*exact)(double);
    double first, step, relative;
  };
  constexpr int kCount = 1700;
  for (const auto& [op, exact, first, step, relative] :
       {Case{"EXP", std::exp, -85, 0.1, 5e-7}, Case{"LOG", std::log, 0.9, 1e-4, 5e-7},
        Case{"LOGISTIC", [](double x) { return 1 / (1 + std::exp(-x)); }, -80, 0.05, 1e-5}}) {
    ModelBuilder model;
    GraphBuilder& graph = model.AddGraph();
    const Literal x = F32({kCount}, Iota(kCount, first, step));
    graph.outputs = {graph.Apply(op, {}, {graph.AddInput(x)}, x)};
    Numbers want = x.values();
    for (double& value : want) value = exact(value);
    ExpectOutputs(RunModel(model.Finish(), {x}, Backend::kCpu),
                  {F32({kCount}, want).Within(0, relative)});
  }
}

TEST(TunedRecode, ConvertsBetweenAnyTwoTypes) {
  RunTrials({30, 3, {Type::kFloat32, Type::kInt8, Type::kUInt8}}, [](Trial& trial) {
    const int x = trial.Input(trial.Dims(2));
    const Literal like = trial.Declare(trial.OneOf({Type::kInt8, Type::kUInt8}), 1.5);
    const int steps = trial.Apply("QUANTIZE", {}, {x}, like, 1)[0];
    trial.Check({trial.Apply("DEQUANTIZE", {}, {steps}, F32({}), 1)[0], steps},
                {like.scales[0] * 1.01, 1});
  });
}

}  // namespace
}  // namespace flatrun::test
