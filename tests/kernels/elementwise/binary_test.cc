#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

OpOptions Fused(const char* table, const char* activation) {
  return {table, {{"fused_activation_function", activation}}};
}

OpOptions Direction(const std::string& name) {
  return {"StablehloCompareOptions",
          {{"comparison_direction", "STABLEHLO_COMPARISON_DIRECTION_" + name}}};
}

constexpr double kPi = std::numbers::pi;
const Literal kGrid = F32({2, 3}, {1, 2, 3, 4, 5, 6});
const Literal kSigned = I32({4}, {7, -7, 7, -7}), kDivisors = I32({4}, {2, 2, -2, -2});

// clang-format off
const OpCases kArithmetic("Arithmetic", {
    {"AddsRowToGrid", "ADD", {}, {kGrid, F32({3}, {10, 20, 30})},
     F32({2, 3}, {11, 22, 33, 14, 25, 36})},
    {"BothRepeat", "SUB", {}, {F64({2, 1}, {10, 20}), F64({3}, {1, 2, 3})},
     F64({2, 3}, {9, 8, 7, 19, 18, 17})},
    {"RankEight", "MUL", {}, {I64({2, 1, 1, 1, 1, 1, 1, 1}, {2, 3}), I64({1, 2, 1}, {5, 7})},
     I64({2, 1, 1, 1, 1, 1, 2, 1}, {10, 14, 15, 21})},
    {"Scalars", "DIV", {}, {F32({}, {1}), F32({}, {0})}, F32({}, {INFINITY})},
    {"EmptyButWide", "ADD", {}, {F32({0, 1 << 30}), F32({1})}, F32({0, 1 << 30})},
    {"AddRelu6", "ADD", Fused("AddOptions", "RELU6"), {kGrid, F32({2, 1}, {-2, 1})},
     F32({2, 3}, {0, 0, 1, 5, 6, 6})},
    {"SubRelu", "SUB", Fused("SubOptions", "RELU"), {kSigned, kDivisors}, I32({4}, {5, 0, 9, 0})},
    {"MulUnitRange", "MUL", Fused("MulOptions", "RELU_N1_TO_1"),
     {F64({3}, {-4, 1, 4}), F64({}, {0.5})}, F64({3}, {-1, 0.5, 1})},
    {"DivRelu", "DIV", Fused("DivOptions", "RELU"), {kSigned, kDivisors}, I32({4}, {3, 0, 0, 3})},
    {"WrapsBeforeClamping", "ADD", Fused("AddOptions", "RELU"),
     {I32({1}, {INT32_MAX}), I32({1}, {1})}, I32({1}, {0})},
    {"UnsignedProductWraps", "MUL", {}, {U32({1}, {4e9}), U32({1}, {2})}, U32({1}, {3705032704})},
    {"HalvesRound", "ADD", {}, {F16({2}, {2048, 1}), F16({}, {1})}, F16({2}, {2048, 2}).Within(0)},
    {"Requantizes", "ADD", {},
     {I8({3}, {3, 127, -128}).Quantized(0.5, 1), I8({}, {4}).Quantized(0.25)},
     I8({3}, {6, 127, -128}).Quantized(0.25, -2)},
    {"MinuteScales", "MUL", {}, {U8({1}, {9}).Quantized(1e-40F), U8({1}, {9}).Quantized(0)},
     U8({1}, {7}).Quantized(1e-40F, 7)},
    {"ProductNarrows", "MUL", {},
     {I16({1}, {16384}).Quantized(0x1p-15), I16({1}, {-16384}).Quantized(0x1p-15)},
     U8({1}, {96}).Quantized(0x1p-7, 128)},
    {"ComplexProduct", "MUL", {}, {C64({2}, {1, 2, 0, 1}), C64({}, {3, 4})},
     C64({2}, {-5, 10, -4, 3})},
    {"ComplexQuotient", "FlexRealDiv", FlexAttributes("RealDiv"),
     {C64({1}, {-5, 10}), C64({1}, {3, 4})}, C64({1}, {1, 2})},
    {"DivTruncates", "DIV", {}, {kSigned, kDivisors}, I32({4}, {3, -3, -3, 3})},
    {"LeastOverMinusOne", "DIV", {}, {I64({1}, {INT64_MIN}), I64({1}, {-1})},
     I64({1}, {INT64_MIN})},
    {"FloorDiv", "FLOOR_DIV", {}, {kSigned, kDivisors}, I32({4}, {3, -4, -4, 3})},
    {"FloorDivOfFloats", "FLOOR_DIV", {}, {F32({2}, {7.5, -7.5}), F32({}, {2})}, F32({2}, {3, -4})},
    {"FloorMod", "FLOOR_MOD", {}, {kSigned, kDivisors}, I32({4}, {1, 1, -1, -1})},
    {"FloorModOfFloats", "FLOOR_MOD", {}, {F32({3}, {7.5, -7.5, -4}), F32({}, {2})},
     F32({3}, {1.5, 0.5, 0})},
    {"Remainder", "STABLEHLO_REMAINDER", {}, {kSigned, kDivisors}, I32({4}, {1, -1, 1, -1})},
    {"SquaredDifference", "SQUARED_DIFFERENCE", {}, {kGrid, F32({}, {3})},
     F32({2, 3}, {4, 1, 0, 1, 4, 9})},
    {"Maximum", "MAXIMUM", {}, {kSigned, kDivisors}, I32({4}, {7, 2, 7, -2})},
    {"Minimum", "MINIMUM", {}, {kGrid, F32({}, {2.5})}, F32({2, 3}, {1, 2, 2.5, 2.5, 2.5, 2.5})},
    {"MaximumKeepsNaN", "MAXIMUM", {}, {F64({2}, {NAN, 1}), F64({2}, {1, NAN})},
     F64({2}, {NAN, NAN})},
    {"UnsignedMaximum", "STABLEHLO_MAXIMUM", {}, {U64({1}, {UINT64_MAX}), U64({1}, {1})},
     U64({1}, {UINT64_MAX})},
    {"UnsignedMinimum", "STABLEHLO_MINIMUM", {}, {U64({1}, {UINT64_MAX}), U64({1}, {1})},
     U64({1}, {1})},
    {"BoolsIgnoreAScale", "LESS", {}, {F32({3}, {1, 2, 3}), F32({}, {2})},
     Bool({3}, {1, 0, 0}).Quantized(0.25F, 3)},
    {"BoolSumIsOr", "STABLEHLO_ADD", {}, {Bool({3}, {0, 1, 1}), Bool({3}, {0, 0, 1})},
     Bool({3}, {0, 1, 1})},
    {"Pow", "POW", {}, {F32({5}, {4, -3, -2, 2, -1}), F32({5}, {0.5, 2, 3, -2, 0.5})},
     F32({5}, {2, 9, -8, 0.25, NAN})},
    {"IntegerPow", "POW", {}, {I32({3}, {-3, 0, -1}), I32({3}, {5, 0, INT32_MAX})},
     I32({3}, {-243, 1, -1})},
    {"Atan2", "ATAN2", {}, {F32({2}, {1, -1}), F32({2}, {-1, 0})},
     F32({2}, {0.75 * kPi, -kPi / 2})},
    {"Prelu", "PRELU", {}, {F32({2, 2}, {-2, -2, 3, 0}), F32({2}, {0.5, -1})},
     F32({2, 2}, {-1, 2, 3, 0})},
    {"PreluWithByteSlopes", "PRELU", {},
     {I16({2}, {-800, 800}).Quantized(1), I8({1}, {32}).Quantized(0x1p-7)},
     I16({2}, {-100, 400}).Quantized(2)},
    {"AddN", "ADD_N", {}, {kSigned, kDivisors, kSigned}, I32({4}, {16, -12, 12, -16})},

    {"ShapesClash", "ADD", {}, {kGrid, F32({2})}, Fails("do not broadcast")},
    {"TypesClash", "ADD", {}, {kGrid, I32({3})}, Fails("differ in type")},
    {"HalfQuantized", "ADD", {}, {I8({1}).Quantized(1), I8({1})}, Fails("only one of")},
    {"PerChannel", "ADD", {}, {I8({2}).Quantized(1), I8({2}).PerChannel({1, 2})},
     Fails("more than one scale")},
    {"FusedTanh", "ADD", Fused("AddOptions", "TANH"), {kGrid, kGrid}, Fails("TANH")},
    {"ComplexRelu", "MUL", Fused("MulOptions", "RELU"), {C64({1}), C64({1})},
     Fails("cannot have an activation")},
    {"DivByZero", "DIV", {}, {kSigned, I32({}, {0})}, Fails("division by zero")},
    {"FloorDivByZero", "FLOOR_DIV", {}, {kSigned, I32({4}, {1, 1, 1, 0})},
     Fails("division by zero")},
    {"FloorModByZero", "FLOOR_MOD", {}, {I8({1}), I8({1})}, Fails("division by zero")},
    {"NegativeExponent", "POW", {}, {kSigned, kDivisors}, Fails("holds -2, below 0")},
    {"AddNDoesNotBroadcast", "ADD_N", {}, {kGrid, F32({3})}, Fails("differ in shape")},
});

const Literal kRising = F32({4}, {1, 2, 3, NAN}), kTwo = F32({}, {2});
const Literal kLeft = Bool({4}, {0, 0, 1, 1}), kRight = Bool({4}, {0, 1, 0, 1});

const OpCases kLogic("Logic", {
    {"Equal", "EQUAL", {}, {kRising, kTwo}, Bool({4}, {0, 1, 0, 0})},
    {"NotEqual", "NOT_EQUAL", {}, {kRising, kTwo}, Bool({4}, {1, 0, 1, 1})},
    {"Less", "LESS", {}, {kRising, kTwo}, Bool({4}, {1, 0, 0, 0})},
    {"LessEqual", "LESS_EQUAL", {}, {kRising, kTwo}, Bool({4}, {1, 1, 0, 0})},
    {"Greater", "GREATER", {}, {kRising, kTwo}, Bool({4}, {0, 0, 1, 0})},
    {"GreaterEqual", "GREATER_EQUAL", {}, {kRising, kTwo}, Bool({4}, {0, 1, 1, 0})},
    {"LargeIntegers", "LESS", {}, {I64({1}, {INT64_MAX - 1}), I64({1}, {INT64_MAX})},
     Bool({1}, {1})},
    {"ComparesReals", "EQUAL", {},
     {U8({2}, {12, 4}).Quantized(0.5, 10), U8({}, {4}).Quantized(0.25)}, Bool({2}, {1, 0})},
    {"EqualStrings", "EQUAL", {}, {Strings({2, 1}, {"a", ""}), Strings({2}, {"", "ab"})},
     Bool({2, 2}, {0, 0, 1, 0})},
    {"UnequalStrings", "NOT_EQUAL", {}, {Strings({2}, {"a", "b"}), Strings({}, {"b"})},
     Bool({2}, {1, 0})},
    {"CompareEq", "STABLEHLO_COMPARE", {}, {kRising, kTwo}, Bool({4}, {0, 1, 0, 0})},
    {"CompareNe", "STABLEHLO_COMPARE", Direction("NE"), {kRising, kTwo}, Bool({4}, {1, 0, 1, 1})},
    {"CompareGe", "STABLEHLO_COMPARE", Direction("GE"), {kRising, kTwo}, Bool({4}, {0, 1, 1, 0})},
    {"CompareGt", "STABLEHLO_COMPARE", Direction("GT"), {kRising, kTwo}, Bool({4}, {0, 0, 1, 0})},
    {"CompareLe", "STABLEHLO_COMPARE", Direction("LE"), {kRising, kTwo}, Bool({4}, {1, 1, 0, 0})},
    {"CompareLt", "STABLEHLO_COMPARE", Direction("LT"), {kRising, kTwo}, Bool({4}, {1, 0, 0, 0})},
    {"And", "LOGICAL_AND", {}, {kLeft, kRight}, Bool({4}, {0, 0, 0, 1})},
    {"Or", "LOGICAL_OR", {}, {kLeft, kRight}, Bool({4}, {0, 1, 1, 1})},
    {"Xor", "BITWISE_XOR", {}, {I8({2}, {12, -1}), I8({}, {10})}, I8({2}, {6, -11})},
    {"RightShiftClamps", "RIGHT_SHIFT", {}, {U8({}, {200}), U8({3}, {0, 2, 99})},
     U8({3}, {200, 50, 1})},
    {"RightShiftKeepsSign", "RIGHT_SHIFT", {}, {I16({}, {-9}), I16({3}, {-1, 1, 99})},
     I16({3}, {-9, -5, -1})},
    {"ShiftLeft", "STABLEHLO_SHIFT_LEFT", {}, {I8({}, {3}), I8({4}, {1, 6, 8, -1})},
     I8({4}, {6, -64, 0, 0})},
    {"LeftShiftClamps", "FlexLeftShift", {}, {I8({}, {3}), I8({2}, {8, -1})}, I8({2}, {-128, 3})},
    {"SelectRows", "SELECT", {}, {Bool({2}, {1, 0}), kGrid, F32({2, 3})},
     F32({2, 3}, {1, 2, 3, 0, 0, 0})},
    {"SelectBroadcasts", "SELECT_V2", {}, {Bool({2}, {1, 0}), I64({2, 1}, {5, 6}), I64({}, {9})},
     I64({2, 2}, {5, 9, 6, 9})},
    {"SelectRescales", "SELECT_V2", {},
     {Bool({2}, {1, 0}), I8({}, {8}).Quantized(1), I8({}, {8}).Quantized(2, 1)},
     I8({2}, {8, 14}).Quantized(1)},

    {"StringsHaveNoOrder", "LESS", {}, {Strings({}, {"a"}), Strings({}, {"b"})},
     Fails("is string")},
    {"UnknownDirection", "STABLEHLO_COMPARE",
     {"StablehloCompareOptions", {{"comparison_direction", 6}}}, {kTwo, kTwo},
     Fails("direction 6")},
    {"TotalOrder", "STABLEHLO_COMPARE", {"StablehloCompareOptions", {{"compare_type", 2}}},
     {kTwo, kTwo}, Fails("FLOAT_TOTAL_ORDER")},
    {"SelectMisfit", "SELECT", {}, {Bool({3}), kGrid, kGrid}, Fails("do not broadcast", {kGrid})},
});
// clang-format on

TEST(BinaryAliases, MeanWhatTheirNamesSay) {
  const struct {
    std::vector<std::string> ops;
    double result;
  } rows[] = {{{"STABLEHLO_ADD", "FlexAdd", "FlexAddV2"}, -4},
              {{"STABLEHLO_SUBTRACT", "FlexSub"}, -10},
              {{"STABLEHLO_MULTIPLY", "FlexMul"}, -21},
              {{"STABLEHLO_DIVIDE", "FlexDiv"}, -2},
              {{"STABLEHLO_MAXIMUM", "FlexMaximum"}, 3},
              {{"STABLEHLO_MINIMUM", "FlexMinimum"}, -7},
              {{"STABLEHLO_POWER", "FlexPow"}, -343},
              {{"STABLEHLO_AND", "FlexBitwiseAnd"}, 1},
              {{"STABLEHLO_OR", "FlexBitwiseOr"}, -5},
              {{"FlexFloorDiv"}, -3},
              {{"FlexFloorMod"}, 2},
              {{"FlexMod"}, -1}};
  for (const auto& [ops, result] : rows) {
    for (const std::string& op : ops) {
      SCOPED_TRACE(op);
      ExpectOp({"", op, {}, {I32({}, {-7}), I32({}, {3})}, I32({}, {result})});
    }
  }
  ExpectOp({"", "FlexAtan2", {}, {kTwo, kTwo}, F32({}, {kPi / 4})});
  for (const char* op : {"STABLEHLO_SELECT", "FlexSelectV2"}) {
    ExpectOp({"", op, {}, {Bool({2}, {1, 0}), kTwo, F32({})}, F32({2}, {2, 0})});
  }
}

TEST(Broadcasting, RowsMayStraddleBlocks) {
  for (const Type type : {Type::kFloat32, Type::kInt32}) {
    for (const int columns : {3, 255, 700}) {
      const int rows = 2100 / columns;
      const Literal starts = Of(type, {rows, 1}, Iota(rows, 0, columns));
      const Literal row = Of(type, {columns}, Iota(columns));
      ExpectOp({"", "ADD", {}, {starts, row}, Of(type, {rows, columns}, Iota(rows * columns))});
    }
  }
}

}  // namespace
}  // namespace flatrun::test
