#include "tests/kernels/simd/products.h"

#include <gtest/gtest.h>

#include <cmath>

#include "kernels/simd/micro/target.h"
#include "tests/support/targets.h"

namespace flatrun::test {
namespace {

// Winograd's transforms lose a few bits, and a hybrid layer may round its input to 8 bits.
constexpr Trial::Tolerance kSummed = {1e-4, 1}, kHybrid = {0.05};

int Channels(Trial& trial, int most) {
  return trial.OneIn(2) ? trial.Between(1, most) : 4 * trial.Between(1, most / 4);
}

// Any window that fits the image.
ConvSpec RandomWindow(Trial& trial, const Ints& image) {
  ConvSpec spec = {.height = trial.OneOf({1, 2, 3, 3, 3, 5}),
                   .stride_h = trial.OneOf({1, 1, 2, 2, 3})};
  const bool is_square = !trial.OneIn(3);
  spec.width = is_square ? spec.height : trial.Between(1, 6);
  spec.stride_w = is_square ? spec.stride_h : trial.Between(1, 3);
  spec.dilation_h = trial.OneIn(5) ? trial.Between(2, 4) : 1;
  spec.dilation_w = trial.OneIn(5) ? trial.Between(2, 4) : 1;
  const bool fits = (spec.height - 1) * spec.dilation_h < image[1] &&
                    (spec.width - 1) * spec.dilation_w < image[2];
  spec.padding = fits && trial.OneIn(2) ? "VALID" : "SAME";
  spec.activation = trial.Activation();
  return spec;
}

int PerhapsPadded(Trial& trial, int x) {
  if (!trial.OneIn(4)) return x;
  Ints edges(8);
  for (int i = 2; i < 6; ++i) edges[i] = trial.Between(0, 4);
  return trial.Move("PAD", {}, {x, trial.List(edges, {4, 2})});
}

// Any of the nodes that a float layer can take over, or none.
int Epilogue(Trial& trial, int x) {
  if (trial.type != Type::kFloat32) return x;
  Ints dims = trial.DimsOf(x);
  const int rank = static_cast<int>(dims.size()), channels = dims.back();
  if (trial.OneIn(2)) {
    Ints edges(2 * dims.size());
    dims.back() -= edges.back() = trial.OneIn(2) ? 0 : trial.Between(0, channels - 1);
    int other = trial.Input(dims);
    if (edges.back() > 0) other = trial.Move("PAD", {}, {other, trial.List(edges, {rank, 2})});
    x = trial.Compute("ADD", {"AddOptions", {{"fused_activation_function", trial.Activation()}}},
                      trial.OneIn(2) ? Ints{x, other} : Ints{other, x});
  }
  const std::string op = trial.OneOf({"", "", "RELU6", "HARD_SWISH", "PRELU", "LEAKY_RELU"});
  if (op == "LEAKY_RELU") return trial.Compute(op, {"LeakyReluOptions", {{"alpha", 0.3}}}, {x});
  if (op != "PRELU") return op.empty() ? x : trial.Compute(op, {}, {x});
  return trial.Compute(op, {},
                       {x, trial.Constant(trial.Fill(F32({}), {trial.OneIn(4) ? 1 : channels}))});
}

TEST(TunedConv, WithAnyWindowAndGroups) {
  RunTrials({250, 10}, [](Trial& trial) {
    const int groups = trial.OneIn(5) ? trial.Between(2, 3) : 1, most = trial.is_large ? 8 : 20;
    const int x =
        PerhapsPadded(trial, trial.Input(trial.ImageDims(groups * Channels(trial, most))));
    ConvSpec spec = RandomWindow(trial, trial.DimsOf(x));
    spec.groups = groups;
    spec.outputs = groups * Channels(trial, trial.is_large ? 8 : 36);
    trial.Check({Epilogue(trial, Conv(trial, x, spec))}, kSummed);
  });
}

TEST(TunedConv, InThreeDimensions) {
  RunTrials({80, 6, {Type::kFloat32}}, [](Trial& trial) {
    Ints dims = trial.ImageDims(Channels(trial, 8));
    const ConvSpec spec = trial.OneIn(6) ? ConvSpec{} : RandomWindow(trial, dims);
    const int depth = trial.Between(1, 3), dilation = trial.OneOf({1, 1, 2});
    const int least_planes = spec.padding == std::string("SAME") ? 1 : (depth - 1) * dilation + 1;
    dims.insert(dims.begin() + 1, least_planes + trial.Between(0, 4));
    const int x = trial.Input(dims);
    const Ints weights =
        WeightsAndBias(trial, x, {depth, spec.height, spec.width, dims[4], Channels(trial, 20)}, 4);
    const OptionFields options = {{"padding", spec.padding},
                                  {"stride_d", trial.OneOf({1, 1, 2, 3})},
                                  {"stride_h", spec.stride_h},
                                  {"stride_w", spec.stride_w},
                                  {"dilation_d_factor", dilation},
                                  {"dilation_h_factor", spec.dilation_h},
                                  {"dilation_w_factor", spec.dilation_w},
                                  {"fused_activation_function", spec.activation}};
    const int y = trial.Compute("CONV_3D", {"Conv3DOptions", options}, {x, weights[0], weights[1]});
    trial.Check({Epilogue(trial, y)}, kSummed);
  });
}

TEST(TunedConv, Pointwise) {
  RunTrials({80, 5}, [](Trial& trial) {
    const int x = trial.Input(trial.ImageDims(Channels(trial, 40)));
    const ConvSpec spec = {.outputs = Channels(trial, trial.OneIn(3) ? 152 : 52),
                           .activation = trial.Activation()};
    trial.Check({Epilogue(trial, Conv(trial, x, spec))}, kSummed);
  });
}

TEST(TunedConv, WithWeightsThatAreMostlyZero) {
  RunTrials({16, 2, {Type::kFloat32}}, [](Trial& trial) {
    const int depth = trial.OneIn(4) ? trial.Between(125, 270) : trial.Between(12, 40);
    const int outputs = 12 + Channels(trial, 24);
    Ints dims = trial.ImageDims(depth);
    dims[1] += 16 / dims[2];
    const Ints shape = {outputs, 1, 1, depth};
    Numbers weights(Count(shape));
    for (double& weight : weights) weight = trial.OneIn(8) ? trial.Real(-1, 1) : 0;
    const int y = trial.Compute("CONV_2D", {"Conv2DOptions", {{"stride_h", 1}, {"stride_w", 1}}},
                                {trial.Input(dims), trial.Constant(F32(shape, weights)),
                                 trial.Constant(trial.Fill(F32({}), {outputs}))});
    trial.Check({Epilogue(trial, y)}, kSummed);
  });
}

// An image with a NaN, an infinity of each sign, and ordinary numbers around them.
int PoisonedInput(Trial& trial, const Ints& dims) {
  Numbers values = trial.Fill(F32({}), dims).values();
  for (const double poison : {NAN, INFINITY, -INFINITY}) {
    values[trial.Between(0, Count(dims) - 1)] = poison;
  }
  return trial.Input(F32(dims, values));
}

TEST(TunedConv, SkippedZerosStillMeetWhatIsNotFinite) {
  RunTrials({8, 0, {Type::kFloat32}}, [](Trial& trial) {
    const Ints shape = {trial.Between(20, 40), trial.OneOf({64, 200})};
    Numbers weights(Count(shape));
    for (double& weight : weights) weight = trial.OneIn(8) ? trial.Real(-1, 1) : 0;
    const int x = PoisonedInput(trial, {trial.Between(16, 70), shape[1]});
    trial.Check(
        {trial.Compute("FULLY_CONNECTED", {}, {x, trial.Constant(F32(shape, weights)), -1})},
        kSummed);
  });
}

TEST(TunedConv, WinogradKeepsWhatIsNotFiniteToItsWindows) {
  RunTrials({6, 0, {Type::kFloat32}}, [](Trial& trial) {
    const int side = trial.Between(7, 18);
    const int x = PoisonedInput(trial, {1, side, side + 1, 16});
    const ConvSpec spec = {
        .outputs = 17, .height = 3, .width = 3, .activation = trial.Activation()};
    trial.Check({Conv(trial, x, spec)}, kSummed);
  });
}

TEST(TunedConv, AfterUpsampling) {
  RunTrials({20, 1, {Type::kFloat32}}, [](Trial& trial) {
    const Ints dims = trial.ImageDims(Channels(trial, 16));
    const int size = trial.List({dims[1] * 2 + trial.Between(0, 1), dims[2] + trial.Between(0, 9)});
    const int x = trial.Move("RESIZE_BILINEAR",
                             {"ResizeBilinearOptions", {{"half_pixel_centers", trial.OneIn(2)}}},
                             {trial.Input(dims), size});
    const ConvSpec spec = {.outputs = Channels(trial, 16), .activation = trial.Activation()};
    trial.Check({Epilogue(trial, Conv(trial, x, spec))}, kSummed);
  });
}

TEST(TunedConv, WideEnoughForWinograd) {
  RunTrials({16, 2, {Type::kFloat32}}, [](Trial& trial) {
    Ints dims = trial.ImageDims(trial.Between(16, 25));
    dims[1] += 6;
    dims[2] += 6;
    const ConvSpec spec = {.outputs = trial.Between(16, trial.is_large ? 25 : 70),
                           .height = 3,
                           .width = 3,
                           .padding = trial.OneOf({"SAME", "VALID"}),
                           .activation = trial.Activation()};
    trial.Check({Epilogue(trial, Conv(trial, PerhapsPadded(trial, trial.Input(dims)), spec))},
                kSummed);
  });
}

TEST(TunedConv, WinogradOnFewTilesSharesItsChannelsAmongThreads) {
  RunTrials({6, 0, {Type::kFloat32}}, [](Trial& trial) {
    const ConvSpec spec = {.outputs = trial.Between(330, 390), .height = 3, .width = 3};
    const Ints dims = {1, 7, 8, 16};
    const bool is_finite = trial.OneIn(2);
    const int y = Conv(trial, is_finite ? trial.Input(dims) : PoisonedInput(trial, dims), spec);
    trial.Check({is_finite ? Epilogue(trial, y) : y}, kSummed);
  });
}

TEST(TunedConv, QuantisedAndWideEnoughForWinograd) {
  RunTrials({2, 0, {Type::kInt8, Type::kUInt8}}, [](Trial& trial) {
    const ConvSpec spec = {.outputs = 33,
                           .height = 3,
                           .width = 3,
                           .padding = "SAME",
                           .activation = trial.Activation()};
    trial.Check({Conv(trial, trial.Input({1, 12, 15, 32}), spec)}, kSummed);
  });
}

TEST(TunedConv, WinogradInInt16) {
  RunTrials({24, 0, {Type::kInt8, Type::kUInt8, Type::kFloat32}}, [](Trial& trial) {
    // Many tiles make several blocks, and for few of them threads share the channels.
    const bool is_wide = trial.OneIn(3), is_deep = !is_wide && trial.OneIn(2);
    const Ints dims = {trial.OneOf({1, 1, 2}), trial.Between(9, is_deep ? 10 : 13),
                       trial.Between(9, is_wide ? 36 : 12), 4 * trial.Between(9, 12)};
    const ConvSpec spec = {.outputs = is_deep ? trial.Between(50, 75) : trial.Between(16, 30),
                           .height = 3,
                           .width = 3,
                           .padding = trial.OneOf({"SAME", "VALID"}),
                           .activation = trial.Activation(),
                           .is_hybrid = trial.type == Type::kFloat32};
    const int y = Conv(trial, PerhapsPadded(trial, trial.Input(dims)), spec);
    const bool rounds_to_bytes = simd::CurrentInt8Dot() != simd::Int8Dot::kUnusable;
    trial.Check({Epilogue(trial, y)}, {rounds_to_bytes ? kHybrid.real : 1e-3, 1});
  });
}

// Every product is as large as can be, and of one sign. The last depth is too much for the method.
TEST(TunedConv, WinogradInInt16HasRoomForTheLargestSums) {
  for (const int depth : {56, 916, 920}) {
    RunTrials({2, 0, {Type::kUInt8, Type::kFloat32}}, [&](Trial& trial) {
      PickTarget(0);  // The baseline has no byte dot product.
      const Ints image = {1, 8, 10, depth}, filter = {16, 3, 3, depth};
      const Numbers pixels(Count(image), 255);
      const bool is_hybrid = trial.type == Type::kFloat32;
      const int x = trial.Input(is_hybrid ? F32(image, pixels) : U8(image, pixels).Quantized(1));
      const Literal weights = is_hybrid ? I8(filter, Numbers(Count(filter), -128)).Quantized(1)
                                        : U8(filter, Numbers(Count(filter))).Quantized(1, 255);
      const OpOptions options = {"Conv2DOptions",
                                 {{"padding", "VALID"}, {"stride_h", 1}, {"stride_w", 1}}};
      const double range = 2.0 * 9 * depth * 255 * 255;
      trial.Check({trial.Compute("CONV_2D", options, {x, trial.Constant(weights), -1}, range)},
                  {1e-3, 1});
    });
  }
}

TEST(TunedConv, Depthwise) {
  RunTrials({200, 10}, [](Trial& trial) {
    const int channels = Channels(trial, 36);
    const int x = PerhapsPadded(trial, trial.Input(trial.ImageDims(channels)));
    ConvSpec spec = RandomWindow(trial, trial.DimsOf(x));
    spec.is_depthwise = true;
    spec.outputs = channels * (trial.OneIn(6) && !trial.is_large ? trial.Between(2, 5) : 1);
    trial.Check({Epilogue(trial, Conv(trial, x, spec))}, kSummed);
  });
}

TEST(TunedConv, Transposed) {
  RunTrials({80, 3}, [](Trial& trial) {
    const Ints dims = trial.ImageDims(trial.is_large ? 12 : Channels(trial, 12));
    const int x = trial.Input(dims), outputs = Channels(trial, trial.is_large ? 4 : 12);
    const int stride_h = trial.Between(1, 3), stride_w = trial.Between(1, 3);
    const bool tiles = trial.OneIn(4);
    const int height = tiles ? stride_h : trial.Between(1, 4);
    const int width = tiles ? stride_w : trial.Between(1, 4);
    const bool is_same = trial.OneIn(2);
    const auto side = [&](int input, int stride, int taps) {
      if (tiles) return input * stride;
      return (input - 1) * stride + (is_same ? 1 : taps) + trial.Between(0, stride - 1);
    };
    const int shape = trial.List(
        {dims[0], side(dims[1], stride_h, height), side(dims[2], stride_w, width), outputs});
    const Ints constants = WeightsAndBias(trial, x, {outputs, height, width, dims[3]}, 0);
    const int y = trial.Compute("TRANSPOSE_CONV",
                                {"TransposeConvOptions",
                                 {{"padding", is_same ? "SAME" : "VALID"},
                                  {"stride_h", stride_h},
                                  {"stride_w", stride_w},
                                  {"fused_activation_function", trial.Activation()}}},
                                {shape, constants[0], x, constants[1]});
    trial.Check({Epilogue(trial, y)}, kSummed);
  });
}

TEST(TunedMatMul, FullyConnected) {
  RunTrials({120, 5}, [](Trial& trial) {
    // With few rows and many weights, threads share the columns.
    const int most = trial.is_large ? 400 : 72;
    const Ints dims = {trial.OneOf({1, 1, 2, 3, 5, 14}),
                       trial.Between(trial.is_large ? 200 : 1, most)};
    const int outputs = trial.Between(trial.is_large ? 200 : 1, most);
    const int x = trial.Input(dims);
    trial.Check({Epilogue(trial, FullyConnected(trial, x, outputs, trial.Activation()))}, kSummed);
  });
}

// Each output picks one weight, so all kinds of half are seen alone.
TEST(TunedMatMul, KeepsEveryFloat16WeightOfOneRowExact) {
  for (const bool has_infinity : {false, true}) {
    RunTrials({2, 0, {Type::kFloat32}}, [&](Trial& trial) {
      constexpr int kDepth = 8, kOutputs = 2060;
      Numbers weights(size_t{kDepth} * kOutputs), one_hot(kDepth);
      for (double& weight : weights) weight = std::ldexp(trial.Real(-1, 1), trial.Between(-26, 15));
      if (has_infinity) weights[3] = INFINITY;
      one_hot[3] = 1;
      const int x = trial.Input(F32({1, kDepth}, one_hot));
      const int halves = trial.Constant(F16({kOutputs, kDepth}, weights));
      const int widened = trial.Compute("DEQUANTIZE", {}, {halves});
      trial.Check({trial.Compute("FULLY_CONNECTED", {}, {x, widened, -1})}, kExact);
    });
  }
}

TEST(TunedMatMul, WithInt8WeightsAndFloatActivations) {
  RunTrials({40, 2, {Type::kFloat32}}, [](Trial& trial) {
    const int outputs = trial.Between(1, 90), depth = trial.Between(trial.is_large ? 60 : 1, 130);
    const int x = trial.Input(trial.ImageDims(depth));
    const char* activation = trial.Activation();
    const int y =
        trial.OneIn(2)
            ? FullyConnected(trial, x, outputs, activation, true)
            : Conv(trial, x, {.outputs = outputs, .activation = activation, .is_hybrid = true});
    trial.Check({Epilogue(trial, y)}, kHybrid);
  });
}

TEST(TunedMatMul, WithInt4Weights) {
  RunTrials({12, 0, {Type::kFloat32, Type::kInt8}}, [](Trial& trial) {
    const int depth = trial.Between(130, 200), outputs = trial.Between(130, 200);
    Numbers steps(size_t{1} * depth * outputs);
    for (double& step : steps) step = trial.Between(-8, 7);
    const int x = trial.Input({trial.OneOf({1, 2, 7}), depth});
    const int weights =
        trial.Constant(Of(Type::kInt4, {outputs, depth}, steps).Quantized(0.01F, 0));
    trial.Check({trial.Compute("FULLY_CONNECTED", {}, {x, weights, -1})}, {kHybrid.real, 1});
  });
}

// Hybrid layers this large take the integer kernels, and so do uint8 weights with zero points.
TEST(TunedMatMul, OnIntegerDotProducts) {
  RunTrials({60, 0, {Type::kInt8, Type::kUInt8, Type::kFloat32}}, [](Trial& trial) {
    const bool is_hybrid = trial.type == Type::kFloat32;
    if (is_hybrid || trial.OneIn(3)) {
      const int x = trial.Input({trial.OneOf({1, 2, 5, 14}), trial.Between(60, 130)});
      const int y = FullyConnected(trial, x, trial.Between(70, 150), "NONE", is_hybrid);
      return trial.Check({y}, {kHybrid.real, 1});
    }
    const int groups = trial.OneIn(5) ? 2 : 1;
    const int x = PerhapsPadded(trial, trial.Input(trial.ImageDims(groups * Channels(trial, 12))));
    ConvSpec spec = RandomWindow(trial, trial.DimsOf(x));
    spec.groups = groups;
    spec.outputs = groups * Channels(trial, 28);
    trial.Check({Conv(trial, x, spec)}, kSummed);
  });
}

// Whole numbers from 0 to 255 fit the steps of an asymmetric range exactly, and no symmetric one.
TEST(TunedMatMul, QuantisesLopsidedRowsWithAllSteps) {
  RunTrials({12, 0, {Type::kFloat32}}, [](Trial& trial) {
    if (simd::CurrentInt8Dot() != simd::Int8Dot::kUnsigned) return;
    const int x = trial.Input(F32({1, 256}, Iota(256, -trial.Between(0, 40))));
    const int weights = trial.Constant(trial.Fill(I8({}).Quantized(0x1p-7F), {32, 256}, -1, 1));
    trial.Check({trial.Compute("FULLY_CONNECTED", {}, {x, weights, -1})}, kRounded);
  });
}

TEST(TunedMatMul, BatchesThatBroadcast) {
  RunTrials(
      {120, 4, {Type::kFloat32, Type::kInt8, Type::kFloat32, Type::kInt16}}, [](Trial& trial) {
        const auto side = [&] {
          return trial.is_large ? trial.Between(50, 80) : trial.Between(1, 20);
        };
        const int height = side(), depth = side(), columns = side();
        const bool adj_x = trial.OneIn(3), adj_y = trial.OneIn(2);
        Ints left = adj_x ? Ints{depth, height} : Ints{height, depth};
        Ints right = adj_y ? Ints{columns, depth} : Ints{depth, columns};
        for (int axes = trial.is_large ? 2 : trial.Between(0, 2); axes > 0; --axes) {
          const int extent = trial.Between(2, 3);
          left.insert(left.begin(), trial.OneIn(4) ? 1 : extent);
          right.insert(right.begin(), trial.OneIn(3) ? 1 : extent);
        }
        const Literal matrix = trial.Fill(trial.Declare(trial.type, 0.3), right, -0.25, 0.25);
        const Ints operands = {trial.Input(left),
                               trial.OneIn(3) ? trial.Constant(matrix) : trial.Input(matrix)};
        const int y = trial.Compute(
            "BATCH_MATMUL", {"BatchMatMulOptions", {{"adj_x", adj_x}, {"adj_y", adj_y}}}, operands);
        trial.Check({Epilogue(trial, y)}, kSummed);
      });
}

}  // namespace
}  // namespace flatrun::test
