#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const Literal kMixed = F32({5}, {-7, -0.5, 0, 2.5, 7});
const OpOptions kApproximate = {"GeluOptions", {{"approximate", true}}};

// clang-format off
const OpCases kUnary("Unary", {
    {"Abs", "ABS", {}, {kMixed}, F32({5}, {7, 0.5, 0, 2.5, 7})},
    {"AbsWraps", "ABS", {}, {I16({2}, {-3, -32768})}, I16({2}, {3, -32768})},
    {"Neg", "NEG", {}, {I64({2}, {INT64_MAX, -1})}, I64({2}, {-INT64_MAX, 1})},
    {"Sign", "SIGN", {}, {kMixed}, F32({5}, {-1, -1, 0, 1, 1})},
    {"IntegerSign", "SIGN", {}, {I32({3}, {-9, 0, 9})}, I32({3}, {-1, 0, 1})},
    {"Floor", "FLOOR", {}, {kMixed}, F32({5}, {-7, -1, 0, 2, 7})},
    {"Ceil", "CEIL", {}, {kMixed}, F32({5}, {-7, 0, 0, 3, 7})},
    {"RoundsToEven", "ROUND", {}, {F32({4}, {-1.5, 0.5, 2.5, 2.6})}, F32({4}, {-2, 0, 2, 3})},
    {"OutsideTheDomain", "RSQRT", {}, {F32({3}, {-1, 0, 4})}, F32({3}, {NAN, INFINITY, 0.5})},
    {"Not", "LOGICAL_NOT", {}, {Bool({2}, {0, 1})}, Bool({2}, {1, 0})},
    {"Relu", "RELU", {}, {kMixed}, F32({5}, {0, 0, 0, 2.5, 7})},
    {"IntegerRelu", "RELU", {}, {I32({2}, {-3, 3})}, I32({2}, {0, 3})},
    {"Relu6", "RELU6", {}, {kMixed}, F32({5}, {0, 0, 0, 2.5, 6})},
    {"Relu0To1", "RELU_0_TO_1", {}, {kMixed}, F32({5}, {0, 0, 0, 1, 1})},
    {"ReluN1To1", "RELU_N1_TO_1", {}, {kMixed}, F32({5}, {-1, -0.5, 0, 1, 1})},
    {"LeakyRelu", "LEAKY_RELU", {"LeakyReluOptions", {{"alpha", 2.0}}}, {kMixed},
     F32({5}, {-14, -1, 0, 2.5, 7})},
    {"HardSwish", "HARD_SWISH", {}, {F32({4}, {-4, -1.5, 1.5, 4})},
     F32({4}, {0, -0.375, 1.125, 4})},
    {"Elu", "ELU", {}, {F32({2}, {-std::numbers::ln2, 3})}, F32({2}, {-0.5, 3})},
    {"Gelu", "GELU", {}, {F32({2}, {-1, 2})}, F32({2}, {-0.15865525, 1.95449974}).Within(1e-5)},
    {"ApproximateGelu", "GELU", kApproximate, {F32({2}, {-1, 2})},
     F32({2}, {-0.15880801, 1.95459769}).Within(1e-5)},
    {"LogisticSaturates", "LOGISTIC", {}, {F32({3}, {-1000, 0, 1000})}, F32({3}, {0, 0.5, 1})},
    {"ByteTable", "RELU6", {}, {I8({3}, {-128, 14, 127}).Quantized(0.5, 10)},
     I8({3}, {-100, -92, -76}).Quantized(0.25, -100)},
    {"Int16", "TANH", {}, {I16({3}, {-32768, 0, 2048}).Quantized(0x1p-11)},
     I16({3}, {-32768, 0, 24956}).Quantized(0x1p-15)},
    {"InfinitySaturates", "LOG", {}, {U8({2}, {0, 1}).Quantized(1)},
     U8({2}, {0, 9}).Quantized(1, 9)},
    {"Empty", "EXP", {}, {F32({3, 0})}, F32({3, 0})},
    {"Real", "REAL", {}, {C64({2}, {1, 2, 3, 4})}, F32({2}, {1, 3})},
    {"Imag", "IMAG", {}, {C64({2}, {1, 2, 3, 4})}, F32({2}, {2, 4})},
    {"ComplexAbs", "COMPLEX_ABS", {}, {C64({1}, {3e30, -4e30})}, F32({1}, {5e30})},
    {"HugeComplexAbs", "COMPLEX_ABS", {}, {Of(Type::kComplex128, {1}, {3e300, 4e300})},
     F64({1}, {5e300})},
    {"Angle", "FlexAngle", {}, {C64({1}, {0, 2})}, F32({1}, {std::numbers::pi / 2})},
    {"Complex", "FlexComplex", {}, {F32({2}, {1, 2}), F32({}, {3})}, C64({2}, {1, 3, 2, 3})},
    {"DoubleComplex", "FlexComplex", {}, {F64({}, {1}), F64({2}, {2, 3})},
     Of(Type::kComplex128, {2}, {1, 2, 1, 3})},

    {"NoScale", "LOGISTIC", {}, {I8({1})}, Fails("has no scale")},
    {"OtherOutputType", "ABS", {}, {kMixed}, Fails("differ in type", {I32({5})})},
    {"NotOfNumbers", "LOGICAL_NOT", {}, {kMixed}, Fails("not one of bool")},
});
// clang-format on

TEST(Functions, MatchTheCLibraryOverSeveralBlocks) {
  const struct {
    std::vector<std::string> ops;
    double (*function)(double);
  } rows[] = {{{"EXP", "STABLEHLO_EXPONENTIAL", "FlexExp"}, exp},
              {{"LOG", "STABLEHLO_LOG"}, log},
              {{"SQRT", "FlexSqrt"}, sqrt},
              {{"RSQRT", "STABLEHLO_RSQRT"}, [](double x) { return 1 / sqrt(x); }},
              {{"SQUARE", "FlexSquare"}, [](double x) { return x * x; }},
              {{"NEG", "STABLEHLO_NEGATE", "FlexNeg"}, [](double x) { return -x; }},
              {{"STABLEHLO_ABS", "FlexAbs"}, fabs},
              {{"STABLEHLO_FLOOR"}, floor},
              {{"STABLEHLO_CBRT"}, cbrt},
              {{"SIN"}, sin},
              {{"COS", "STABLEHLO_COSINE"}, cos},
              {{"TANH", "STABLEHLO_TANH"}, tanh},
              {{"LOGISTIC", "STABLEHLO_LOGISTIC"}, [](double x) { return 1 / (1 + exp(-x)); }},
              {{"FlexAcos"}, acos},
              {{"FlexAsin"}, asin},
              {{"FlexAtan"}, atan},
              {{"FlexCosh"}, cosh},
              {{"FlexSinh"}, sinh},
              {{"FlexErf"}, erf},
              {{"FlexErfc"}, erfc}};
  const Numbers inputs = Iota(515, -2, 0x1p-7);
  for (const auto& [ops, function] : rows) {
    Numbers results = inputs;
    std::ranges::transform(inputs, results.begin(), function);
    for (const std::string& op : ops) {
      SCOPED_TRACE(op);
      ExpectOp({"", op, {}, {F32({515}, inputs)}, F32({515}, results).Within(1e-6, 1e-5)});
    }
  }
}

}  // namespace
}  // namespace flatrun::test
