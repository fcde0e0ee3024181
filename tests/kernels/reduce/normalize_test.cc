#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

OpOptions Beta(double beta) { return {"SoftmaxOptions", {{"beta", beta}}}; }

OpOptions Neighbours(int radius, double beta = 0.5) {
  return {"LocalResponseNormalizationOptions",
          {{"radius", radius}, {"bias", 1.0}, {"alpha", 3.0}, {"beta", beta}}};
}

const double kLog3 = std::log(3);
const Literal kLogits = F32({2, 2}, {0, kLog3, 1000, 1000});
const Literal kByteLogits = I8({2}, {5, 6}).Quantized(kLog3, 9);
const OpOptions kFusedRelu = {"L2NormOptions", {{"fused_activation_function", "RELU"}}};

// clang-format off
const OpCases kNormalize("Normalize", {
    {"Softmax", "SOFTMAX", Beta(1), {kLogits}, F32({2, 2}, {0.25, 0.75, 0.5, 0.5})},
    {"SoftmaxBeta", "SOFTMAX", Beta(2), {kLogits}, F32({2, 2}, {0.1, 0.9, 0.5, 0.5})},
    {"NegativeBeta", "SOFTMAX", Beta(-1), {F32({2}, {-1000, 1000})}, F32({2}, {1, 0})},
    {"Masked", "SOFTMAX", Beta(1), {F32({2}, {-INFINITY, 0})}, F32({2}, {0, 1})},
    {"ManyRows", "SOFTMAX", Beta(1), {F16({99, 4})}, F16({99, 4}, Iota(396, 0.25, 0))},
    {"Bytes", "SOFTMAX", Beta(1), {kByteLogits}, I8({2}, {-64, 64}).Quantized(0x1p-8, -128)},
    {"BytesToInt16", "SOFTMAX", Beta(1), {kByteLogits},
     I16({2}, {-16384, 16384}).Quantized(0x1p-16, -32768)},
    {"EmptyRows", "SOFTMAX", Beta(1), {F32({1 << 30, 0})}, F32({1 << 30, 0})},
    {"LogSoftmax", "LOG_SOFTMAX", {}, {F32({2, 2}, {0, kLog3, 0, 200})},
     F32({2, 2}, {std::log(0.25), std::log(0.75), -200, 0})},
    {"L2", "L2_NORMALIZATION", {}, {F32({2, 2}, {3, -4, 0, 0})}, F32({2, 2}, {0.6, -0.8, 0, 0})},
    {"L2Relu", "L2_NORMALIZATION", kFusedRelu, {F32({2}, {3, -4})}, F32({2}, {0.6, 0})},
    {"L2Bytes", "L2_NORMALIZATION", {}, {U8({2}, {13, 6}).Quantized(2, 10)},
     U8({2}, {205, 26}).Quantized(0x1p-7, 128)},
    {"LocalResponse", "LOCAL_RESPONSE_NORMALIZATION", Neighbours(1), {F32({1, 1, 1, 3}, {1, 0, 4})},
     F32({1, 1, 1, 3}, {0.5, 0, 4 / 7.0})},
    {"HugeRadius", "LOCAL_RESPONSE_NORMALIZATION", Neighbours(INT32_MAX), {F32({3}, {1, 0, 2})},
     F32({3}, {0.25, 0, 0.5})},
    {"NegativeRadius", "LOCAL_RESPONSE_NORMALIZATION", Neighbours(-1), {kLogits},
     Fails("radius -1")},
    {"Scalar", "SOFTMAX", Beta(1), {F32({})}, Fails("has no axis")},
    {"NoScale", "SOFTMAX", Beta(1), {I8({2})}, Fails("has no scale")},
    {"FloatToBytes", "SOFTMAX", Beta(1), {kLogits}, Fails("differ in type", {kByteLogits})},
});
// clang-format on

TEST(LocalResponse, OverWideRowsWithAnyExponent) {
  constexpr int kWidth = 301, kRadius = 2;
  const Numbers input = Iota(2 * kWidth, -3, 0.015625);
  for (const double beta : {0.5, 0.75, 1.0, 0.625}) {
    Numbers expected = input;
    for (int i = 0; i < 2 * kWidth; ++i) {
      double squares = 0;
      for (int j = 0; j < 2 * kWidth; ++j) {
        if (j / kWidth == i / kWidth && std::abs(i - j) <= kRadius) squares += input[j] * input[j];
      }
      expected[i] /= std::pow(1 + 3 * squares, beta);
    }
    ExpectOp({"",
              "LOCAL_RESPONSE_NORMALIZATION",
              Neighbours(kRadius, beta),
              {F32({2, kWidth}, input)},
              F32({2, kWidth}, expected)});
  }
}

}  // namespace
}  // namespace flatrun::test
