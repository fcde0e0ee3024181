#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

Literal Exactly(Type type, const Numbers& values) {
  return Of(type, {static_cast<int>(values.size())}, values).Within(0);
}

template <typename Word>
Literal WithBits(Type type, const std::vector<Word>& words) {
  Literal literal = Of(Type::kUInt8, {0}).Within(0);
  literal.type = type;
  literal.dims = {static_cast<int>(words.size())};
  literal.bytes.resize(words.size() * sizeof(Word));
  std::memcpy(literal.bytes.data(), words.data(), literal.bytes.size());
  return literal;
}

const Numbers kWild = {-INFINITY, -3e9, -1.9, 1.9, 3e9, 1e30, NAN};
const OpOptions kMisleading = {"CastOptions",
                               {{"in_data_type", Type::kBool}, {"out_data_type", Type::kInt64}}};
const Literal kE4M3 = WithBits<uint8_t>(Type::kFloat8E4M3FN, {0x01, 0x38, 0xc4, 0x7e, 0x7f});
const Literal kE5M2 = WithBits<uint8_t>(Type::kFloat8E5M2, {0x01, 0x3c, 0xc2, 0x7b, 0x7c});

// clang-format off
const OpCases kCast("Cast", {
    {"SaturatesToInt8", "CAST", {}, {F32({7}, kWild)}, I8({7}, {-128, -128, -1, 1, 127, 127, 0})},
    {"SaturatesToUInt8", "CAST", {}, {F32({7}, kWild)}, U8({7}, {0, 0, 0, 1, 255, 255, 0})},
    {"SaturatesToInt32", "CAST", {}, {F32({7}, kWild)},
     I32({7}, {INT32_MIN, INT32_MIN, -1, 1, INT32_MAX, INT32_MAX, 0})},
    {"SaturatesToUInt32", "CAST", {}, {F64({7}, kWild)},
     U32({7}, {0, 0, 0, 1, 3e9, UINT32_MAX, 0})},
    {"SaturatesToInt64", "CAST", {}, {F32({7}, kWild)},
     I64({7}, {INT64_MIN, -3000000000, -1, 1, 3000000000, INT64_MAX, 0})},
    {"SaturatesToInt4", "CAST", {}, {F32({7}, kWild)}, I4({7}, {-8, -8, -1, 1, 7, 7, 0})},
    {"SaturatesToUInt4", "CAST", {}, {F32({7}, kWild)},
     Of(Type::kUInt4, {7}, {0, 0, 0, 1, 15, 15, 0})},
    {"SaturatesToInt2", "CAST", {}, {F32({7}, kWild)},
     Of(Type::kInt2, {7}, {-2, -2, -1, 1, 1, 1, 0})},
    {"FromInt4", "CAST", {}, {I4({3}, {-8, 7, -1})}, F32({3}, {-8, 7, -1})},
    {"FromInt2", "CAST", {}, {Of(Type::kInt2, {5}, {-2, -1, 0, 1, -2})},
     F32({5}, {-2, -1, 0, 1, -2})},
    {"IntegersWrap", "CAST", {}, {I64({3}, {257, -1, INT64_MAX - 1})}, U8({3}, {1, 255, 254})},
    {"NibblesWrap", "CAST", {}, {I32({3}, {9, -9, 16})}, I4({3}, {-7, 7, 0})},
    {"LargeUnsigned", "CAST", {}, {U64({1}, {UINT64_MAX})}, F32({1}, {0x1p64})},
    {"ToBool", "CAST", {}, {F32({4}, {-0.0, 0.1, NAN, 256})}, Bool({4}, {0, 1, 1, 1})},
    {"AnyByteIsTrue", "CAST", {}, {WithBits<uint8_t>(Type::kBool, {0, 1, 2, 255, 128})},
     F32({5}, {0, 1, 1, 1, 1})},
    {"WideToBool", "CAST", {}, {I64({2}, {0, int64_t{1} << 40})}, Bool({2}, {0, 1})},
    {"ComplexByItsRealPart", "CAST", {}, {C64({2}, {0, 5, 5, 0})}, Bool({2}, {0, 1})},
    {"ComplexWidens", "CAST", {}, {C64({1}, {1, 2})}, Of(Type::kComplex128, {1}, {1, 2})},
    {"HalvesRoundToEven", "CAST", {},
     {F32({7}, {2049, 2051, 65519, 65520, 0x1p-25, -0x3p-25, NAN})},
     Exactly(Type::kFloat16, {2048, 2052, 65504, INFINITY, 0, -0x1p-23, NAN})},
    {"BFloatsRoundToEven", "CAST", {}, {F32({3}, {257, 259, NAN})},
     Exactly(Type::kBFloat16, {256, 260, NAN})},
    {"FromE4M3", "CAST", {}, {kE4M3}, Exactly(Type::kFloat32, {0x1p-9, 1, -3, 448, NAN})},
    {"FromE5M2", "CAST", {}, {kE5M2}, Exactly(Type::kFloat32, {0x1p-16, 1, -3, 57344, INFINITY})},
    {"ToE4M3", "CAST", {}, {F32({5}, {0x1p-9, 1.0625, -3, 450, 500})}, kE4M3},
    {"ToE5M2", "CAST", {}, {F32({5}, {0x1p-16, 1.125, -3, 57344, 1e9})}, kE5M2},
    {"IgnoresScales", "CAST", {}, {U8({1}, {7}).Quantized(0.5, 3)}, F32({1}, {7})},
    {"IgnoresOptions", "CAST", kMisleading, {I8({1}, {-7})}, F32({1}, {-7})},
    {"OfAConstant", "CAST", {}, {I32({2}, {1, 2}).Constant()}, F32({2}, {1, 2})},
    {"Convert", "STABLEHLO_CONVERT", {}, {F32({1}, {2.5})}, I16({1}, {2})},
    {"Flex", "FlexCast", {}, {F32({1}, {2.5})}, U64({1}, {2})},
    {"FromStrings", "CAST", {}, {Strings({1}, {"1"})}, Fails("is string", {F32({1})})},
    {"ToStrings", "CAST", {}, {F32({1})}, Fails("cannot be cast to string", {Strings({1}, {""})})},
});
// clang-format on

TEST(CastPairs, KeepSmallWholeNumbers) {
  constexpr Type kTypes[] = {Type::kBool,     Type::kInt8,    Type::kUInt8,    Type::kInt16,
                             Type::kUInt16,   Type::kInt32,   Type::kUInt32,   Type::kInt64,
                             Type::kFloat16,  Type::kFloat32, Type::kBFloat16, Type::kFloat64,
                             Type::kComplex64};
  constexpr int kCount = 259;
  for (const Type from : kTypes) {
    for (const Type to : kTypes) {
      SCOPED_TRACE(std::string(NameOf(from)) + " to " + NameOf(to));
      const auto sample = [&](Type type) {
        Numbers values;
        for (int i = 0; i < kCount; ++i) {
          values.push_back(type == Type::kBool || from == Type::kBool ? i % 101 > 0 : i % 101);
          if (type == Type::kComplex64) values.push_back(0);
        }
        return Of(type, {kCount}, values).Within(0);
      };
      ExpectOp({"", "CAST", {}, {sample(from)}, sample(to)});
    }
  }
}

TEST(CastPairs, EveryHalfSurvivesAFloat) {
  std::vector<uint16_t> bits(1 << 16);
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = i;
  const Literal halves = WithBits(Type::kFloat16, bits);
  const Literal floats = Exactly(Type::kFloat32, halves.values());
  ExpectOp({"", "CAST", {}, {halves}, floats});
  ExpectOp({"", "CAST", {}, {floats}, halves});
}

}  // namespace
}  // namespace flatrun::test
