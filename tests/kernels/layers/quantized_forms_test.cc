// The ways in which a file may store a layer's weights and bias.

#include <gtest/gtest.h>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const OpOptions kStrideOne = {"Conv2DOptions", {{"stride_w", 1}, {"stride_h", 1}}};
const OpOptions kDepthwise = {"DepthwiseConv2DOptions", {{"stride_w", 1}, {"stride_h", 1}}};
const OpOptions kTransposed = {"TransposeConvOptions", {{"stride_w", 1}, {"stride_h", 1}}};
const OpOptions kAdjointRight = {"BatchMatMulOptions", {{"adj_y", true}}};

Literal Shaped(Literal tensor, Ints dims) {
  tensor.dims = std::move(dims);
  return tensor;
}

// Every layer that can multiply [1, 10] by a 2x2 matrix of weights, whose rows are the units.
void ExpectLayers(const Literal& x, const Literal& weights, const Literal& bias, const Literal& y) {
  const Literal image = Shaped(x, {1, 1, 1, 2}), pixel = Shaped(y, {1, 1, 1, 2});
  Literal filter = Shaped(weights, {2, 1, 1, 2});
  if (!filter.block_shape.empty()) {
    filter.block_shape.insert(filter.block_shape.begin() + 1, {1, 1});
    for (Literal& grid : filter.scale_tensors) grid.dims.insert(grid.dims.begin() + 1, {1, 1});
  }
  ExpectOp({"", "FULLY_CONNECTED", {}, {x, weights, bias}, y});
  ExpectOp({"", "CONV_2D", kStrideOne, {image, filter, bias}, pixel});
  const Literal shape = I32({4}, {1, 1, 1, 2}).Constant();
  ExpectOp({"",
            "TRANSPOSE_CONV",
            kTransposed,
            {shape, filter.Constant(), image,
             bias.role == Literal::Role::kAbsent ? bias : bias.Constant()},
            pixel});
  if (bias.role == Literal::Role::kAbsent)
    ExpectOp({"", "BATCH_MATMUL", kAdjointRight, {x, weights}, y});
}

// Every operator that reads such a matrix for a float result.
void ExpectWeights(const Literal& weights, const Numbers& reals) {
  const Literal x = F32({1, 2}, {1, 10});
  const Literal y = F32({1, 2}, {reals[0] + 10 * reals[1], reals[2] + 10 * reals[3]}).Within(1e-3);
  ExpectLayers(x, weights, Absent(), y);
  ExpectOp({"", "EMBEDDING_LOOKUP", {}, {I32({2}, {0, 1}), weights}, F32({2, 2}, reals)});
  if (!weights.scale_tensors.empty()) {
    return ExpectOp({"", "DEQUANTIZE", {}, {weights}, F32({2, 2}, reals)});
  }
  const Literal state = F32({1, 2}).Variable(), rounded = y.Within(0, 1e-3);
  ExpectOp({"", "RNN", {}, {x, weights, F32({2, 2}), F32({2}), state}, rounded});
  const OpOptions rank_one = {"SVDFOptions", {{"rank", 1}}};
  ExpectOp({"", "SVDF", rank_one, {x, weights, F32({2, 1}, {1, 1}), Absent(), state}, rounded});
}

const Literal kBytes = U8({2, 2}, {200, 1, 130, 255});

TEST(UInt8Weights, AreSignedWithOneScaleAndNoZeroPoint) {
  ExpectWeights(kBytes.Quantized(0.5), {-28, 0.5, -63, -0.5});
}

TEST(UInt8Weights, AreUnsignedOtherwise) {
  ExpectWeights(kBytes.Quantized(0.5, 128), {36, -63.5, 1, 63.5});
  ExpectWeights(kBytes.PerChannel({1, 2}), {200, 1, 260, 510});
  ExpectWeights(kBytes.PerChannel({1, 2}, 0, {0, 128}), {200, 1, 4, 254});
  ExpectWeights(kBytes.InBlocks({2, 2}, {F32({1, 1}, {2})}), {400, 2, 260, 510});
}

TEST(Int8Weights, MayHaveAZeroPoint) {
  ExpectWeights(I8({2, 2}, {1, 2, 3, -4}).Quantized(2, -3), {8, 10, 12, -2});
}

TEST(Blocks, HoldAnyNarrowInteger) {
  const Literal scales = F16({2, 1}, {1, 0.5});
  const auto in_rows = [&](Type type, const Numbers& values) {
    return Of(type, {2, 2}, values).InBlocks({1, 2}, {scales});
  };
  ExpectWeights(in_rows(Type::kUInt4, {15, 1, 8, 2}), {15, 1, 4, 1});
  ExpectWeights(in_rows(Type::kInt16, {-300, 1, 1000, 2}), {-300, 1, 500, 1});
  ExpectWeights(in_rows(Type::kInt2, {-2, 1, 1, -1}), {-2, 1, 0.5, -0.5});
}

const Literal kSteps = I8({2, 2}, Iota(4));

TEST(Blocks, SpanRows) {
  ExpectWeights(kSteps.InBlocks({2, 1}, {F32({1, 2}, {1, 10})}), {1, 20, 3, 40});
  // The last block along each axis is cut short.
  ExpectOp({"",
            "DEQUANTIZE",
            {},
            {I8({3, 3}, Numbers(9, 1)).InBlocks({2, 2}, {F32({2, 2}, Iota(4))})},
            F32({3, 3}, {1, 1, 2, 1, 1, 2, 3, 3, 4})});
}

TEST(Blocks, ShareScalesAndZeroPoints) {
  const Literal scales = F32({2, 2}, {1, 2, 4, 8});
  ExpectWeights(kSteps.InBlocks({1, 1}, {scales, I32({1, 1}, {1})}), {0, 2, 8, 24});
  ExpectWeights(kSteps.InBlocks({1, 1}, {scales, F32({1, 2}, {0.5, 2})}), {0.5, 0, 10, 16});
  ExpectWeights(kSteps.InBlocks({1, 1}, {F32({2, 1}, {1, 3}), I8({1, 2}, {0, 1})}), {1, 1, 9, 9});
  ExpectOp({"",
            "DEQUANTIZE",
            {},
            {kSteps.Blockwise(1, {scales, I32({1}, {1})})},
            F32({2, 2}, {0, 2, 8, 24})});
}

TEST(Blocks, MustFit) {
  const auto expect_refusal = [](Ints shape, const char* cause) {
    ExpectOp({"",
              "DEQUANTIZE",
              {},
              {kSteps.InBlocks(std::move(shape), {F32({2, 1})})},
              Fails(cause, {F32({2, 2})})});
  };
  expect_refusal({2}, "block_shape [2] does not fit");
  expect_refusal({0, 1}, "block_shape [0,1] does not fit");
  expect_refusal({2, 2}, "needs 1 scales");
}

// The real numbers [1, 10].
const Literal kInt8Input = I8({1, 2}, {5, 23}).Quantized(0.5, 3);

TEST(Blocks, GoWithInt8Inputs) {
  const Literal weights =
      kBytes.InBlocks({1, 1}, {F32({2, 2}, {0.25, 2, 1, 0.125}), I32({1, 1}, {128})});
  // 18 - 2540 and 2 + 158.75, in steps of 20.
  ExpectLayers(kInt8Input, weights, Absent(), I8({1, 2}, {-125, 9}).Quantized(20, 1));
  ExpectLayers(kInt8Input, weights, I32({2}, {10, -5}).PerChannel({100, 20}),
               I8({1, 2}, {-75, 4}).Quantized(20, 1));
  ExpectOp({"", "FULLY_CONNECTED", {}, {kInt8Input, weights, I32({2})}, Fails("has no scale")});
}

TEST(Blocks, GoWithFloat16Inputs) {
  ExpectOp(
      {"",
       "FULLY_CONNECTED",
       {},
       {F16({1, 2}, {1, 10}), kSteps.InBlocks({2, 1}, {F32({1, 2}, {1, 10})}), F32({2}, {1, 2})},
       F16({1, 2}, {202, 405})});
}

TEST(BatchMatMulScales, MayBeOnTheLeft) {
  const Literal right = I8({2, 1}, {1, 2}).Quantized(2);
  const auto expect = [&](const Literal& left, const Numbers& product) {
    ExpectOp({"", "BATCH_MATMUL", {}, {left, right}, I8({2, 1}, product).Quantized(1)});
  };
  expect(kSteps.PerChannel({1, 3}, 0), {10, 66});
  expect(kSteps.PerChannel({1, 3}, 1, {1, 0}), {24, 52});
  expect(kSteps.InBlocks({2, 1}, {F32({1, 2}, {1, 3})}), {26, 54});
}

TEST(BiasOfOneElement, ServesEveryUnitOfALayer) {
  const Literal x = F32({1, 2}, {1, 10}), bias = F32({1}, {100});
  ExpectLayers(x, F32({2, 2}, Iota(4)), bias, F32({1, 2}, {121, 143}));
  ExpectLayers(x, kSteps.PerChannel({1, 2}), F32({}, {100}), F32({1, 2}, {121, 186}));
  const Literal steps = I32({1}, {8}).Quantized(0.5);
  ExpectLayers(kInt8Input, kSteps.Quantized(1), steps, I8({1, 2}, {25, 47}).Quantized(1));
  ExpectLayers(kInt8Input, kSteps.PerChannel({1, 2}), steps, I8({1, 2}, {25, 90}).Quantized(1));
  ExpectOp({"",
            "DEPTHWISE_CONV_2D",
            kDepthwise,
            {Shaped(x, {1, 1, 1, 2}), F32({1, 1, 1, 2}, {2, 3}), bias},
            F32({1, 1, 1, 2}, {102, 130})});
}

TEST(BiasOfOneElement, ServesEveryUnitOfACell) {
  const Literal x = F32({1, 1}, {1}), weights = F32({2, 1}, {1, 2}), bias = F32({1}, {100});
  const Literal state = F32({1, 2}).Variable(), square = F32({2, 2}), y = F32({1, 2}, {101, 102});
  ExpectOp({"", "RNN", {}, {x, weights, square, bias, state}, y});
  ExpectOp({"",
            "SVDF",
            {"SVDFOptions", {{"rank", 1}}},
            {x, weights, F32({2, 1}, {1, 1}), bias, state},
            y});
  // The bias opens every gate, so with no activation the output is the update.
  ExpectOp(
      {"",
       "LSTM",
       {},
       {x,        weights,  weights, weights, weights, square, square,   square,   square, Absent(),
        Absent(), Absent(), bias,    bias,    bias,    bias,   Absent(), Absent(), state,  state},
       y});
}

}  // namespace
}  // namespace flatrun::test
