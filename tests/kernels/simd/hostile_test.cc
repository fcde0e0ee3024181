// Well-formed graphs whose sizes or connections the tuned path must not take on trust.
#include <gtest/gtest.h>

#include <cmath>

#include "core/graph/reader.h"
#include "core/runtime/interpreter.h"
#include "core/runtime/subgraph.h"
#include "tests/kernels/simd/trial.h"
#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

OpOptions Pool(const char* padding, int height, int width, int stride) {
  return {"Pool2DOptions",
          {{"padding", padding},
           {"filter_height", height},
           {"filter_width", width},
           {"stride_h", 1},
           {"stride_w", stride}}};
}

// With 2 x 2 taps and 16 bytes to a pixel, the padded image would take exactly 2^64 bytes.
OpOptions FarDilated(const char* table) {
  constexpr int kDilation = (1 << 30) - 1;
  return {table,
          {{"stride_h", 1},
           {"stride_w", 1},
           {"dilation_h_factor", kDilation},
           {"dilation_w_factor", kDilation}}};
}

const Literal kPixel = F32({1, 1, 1, 4}, Iota(4)), kTaps = F32({1, 2, 2, 4}, Iota(16));

const OpCases kFarWindows("FarWindows", {
                                            {"PoolStride",
                                             "MAX_POOL_2D",
                                             Pool("VALID", 1, 2, (1 << 28) - 1),
                                             {F32({1, 1, 3, 4}, Iota(12))},
                                             F32({1, 1, 1, 4}, Iota(4, 5))},
                                            {"ConvDilation",
                                             "CONV_2D",
                                             FarDilated("Conv2DOptions"),
                                             {kPixel, kTaps, F32({1}, {5})},
                                             F32({1, 1, 1, 1}, {5})},
                                            {"DepthwiseDilation",
                                             "DEPTHWISE_CONV_2D",
                                             FarDilated("DepthwiseConv2DOptions"),
                                             {kPixel, kTaps, F32({4}, Iota(4, 5))},
                                             F32({1, 1, 1, 4}, Iota(4, 5))},
                                        });

const Literal kZeroPoint = I8({1}, {3}).Quantized(0.5, 3);

const OpCases kQuantizedNaN(
    "QuantizedNaN", {
                        {"Given", "QUANTIZE", {}, {F32({1}, {NAN})}, kZeroPoint},
                        {"RootOfANegative", "RSQRT", {}, {I8({1}, {-4}).Quantized(1)}, kZeroPoint},
                        {"ZeroOverZero", "DIV", {}, {kZeroPoint, kZeroPoint}, kZeroPoint},
                    });

const OpCases kExtremeOptions("ExtremeOptions", {
                                                    {"SoftmaxBeta",
                                                     "SOFTMAX",
                                                     {"SoftmaxOptions", {{"beta", 3e38}}},
                                                     {F32({2}, {1, 0})},
                                                     F32({2}, {1, 0})},
                                                });

TEST(Hostile, AConstantIndexOutOfRangeIsNamed) {
  ModelBuilder builder;
  GraphBuilder& graph = builder.AddGraph();
  const Literal x = F32({3}, Iota(3));
  const Ints operands = {graph.AddInput(x), graph.AddTensor(I32({2}, {0, 3}).Constant())};
  graph.outputs = {graph.Apply("GATHER", {}, operands, F32({2}))};
  ExpectFailure(RunModel(builder.Finish(), {x}, Backend::kCpu).status, "holds 3, not in [0, 3)");
}

TEST(Hostile, BytesWhoseFloatsWouldWrapASizeMeetTheMemoryCap) {
  ModelBuilder builder;
  GraphBuilder& graph = builder.AddGraph();
  const Literal steps = I8({1}).Quantized(1);
  const int x = graph.AddInput(I8({1, 1, 1, 1 << 16}).Quantized(1));
  const int wide = graph.Apply("RESIZE_NEAREST_NEIGHBOR", {},
                               {x, graph.AddTensor(I32({2}, {1, 1 << 14}).Constant())}, steps);
  graph.outputs = {
      graph.Apply("MEAN", {}, {wide, graph.AddTensor(I32({1}, {2}).Constant())}, steps)};
  const ModelFile file = builder.Finish();

  const auto model = std::make_shared<Model>(16 << 20);
  ASSERT_TRUE(ReadModel({file}, *model).ok());
  ExpectFailure(Interpreter::Create(model, OptionsFor(Backend::kCpu)).status, "memory cap");
}

TEST(Hostile, ATimeOutStopsALongLayerBeforeItsLastRow) {
  ModelBuilder builder;
  GraphBuilder& graph = builder.AddGraph();
  const int x = graph.AddInput(F32({1, 4096, 128, 4}));
  graph.outputs = {graph.Apply("MAX_POOL_2D", Pool("SAME", 512, 64, 1), {x}, F32({1}))};
  for (const int threads : {1, 2}) {
    const auto [loaded, interpreter] = Load(builder.Finish(), Backend::kCpu, threads);
    ASSERT_TRUE(loaded.ok()) << Status::message();
    EXPECT_EQ(interpreter->Run(0, {.timeout_ms = 10}).code(), Code::kTimeout);
    // The arena starts as NaN.
    const Tensor& output = interpreter->subgraph(0).output(0);
    EXPECT_TRUE(std::isnan(output.data<float>()[output.count() - 1]));
  }
}

TEST(Hostile, ByteWeightsThatAFloatAndAQuantisedLayerShare) {
  RunTrials({1, 0, {Type::kFloat32}}, [](Trial& trial) {
    const Literal steps = U8({1, 1, 1, 1}, {130}).Quantized(1, 128);
    const int shape = trial.List({1, 2, 2, 1});
    const int weights = trial.Constant(U8({1, 2, 2, 1}, {1, 127, 129, 255}).Quantized(0.25, 128));
    Ints outputs;
    for (const Literal& x : {F32({1, 1, 1, 1}, {2}), steps}) {
      const OpOptions options = {"TransposeConvOptions", {{"stride_h", 2}, {"stride_w", 2}}};
      outputs.push_back(
          trial.Apply("TRANSPOSE_CONV", options, {shape, weights, trial.Input(x)}, x, 1)[0]);
    }
    trial.Check(outputs, kRounded);
  });
}

TEST(Hostile, AnInfiniteSlopeLeavesPositiveResultsAlone) {
  RunTrials({1, 0, {Type::kFloat32}}, [](Trial& trial) {
    const int x = trial.Input(F32({1, 4}, Iota(4, 1)));
    const int weights = trial.Constant(F32({4, 4}, Iota(16, 1)));
    const auto layer = [&] { return trial.Compute("FULLY_CONNECTED", {}, {x, weights}); };
    const int slopes = trial.Constant(F32({4}, {1, INFINITY, NAN, 1}));
    const OpOptions alpha = {"LeakyReluOptions", {{"alpha", INFINITY}}};
    trial.Check({trial.Compute("PRELU", {}, {layer(), slopes}),
                 trial.Compute("LEAKY_RELU", alpha, {layer()})},
                kRounded);
  });
}

TEST(Hostile, ALayerNormWhoseEpsilonIsFusedAway) {
  RunTrials({1, 0, {Type::kFloat32}}, [](Trial& trial) {
    const OpOptions keep_dims = {"ReducerOptions", {{"keep_dims", true}}};
    const int x = trial.Input(F32({1, 4}, {1, 2, 4, 8})), last = trial.List({1});
    const int row = trial.Constant(F32({1, 4}, Iota(4)));
    const int mean = trial.Compute("MEAN", keep_dims, {x, last});
    const int squares = trial.Compute("SQUARED_DIFFERENCE", {}, {x, mean});
    const int variance = trial.Compute("MEAN", keep_dims, {squares, last});
    const int epsilon = trial.Compute("FULLY_CONNECTED", {}, {x, row});
    const int root = trial.Compute("RSQRT", {}, {trial.Compute("ADD", {}, {variance, epsilon})});
    const int scale = trial.Compute("MUL", {}, {root, row});
    const int shift = trial.Compute("SUB", {}, {row, trial.Compute("MUL", {}, {mean, scale})});
    trial.Check({trial.Compute("ADD", {}, {trial.Compute("MUL", {}, {x, scale}), shift})},
                kRounded);
  });
}

}  // namespace
}  // namespace flatrun::test
