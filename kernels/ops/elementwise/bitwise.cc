// Operators on the bits of integers, and on bools.

#include <algorithm>

#include "kernels/ops/elementwise/binary.h"

namespace flatrun {
namespace {

template <auto kFunction>
constexpr Loops<BinaryLoop> kOnIntegers = {.integers = EachPair<int64_t, kFunction>};

int64_t And(int64_t x, int64_t y) { return x & y; }
int64_t Or(int64_t x, int64_t y) { return x | y; }
int64_t Xor(int64_t x, int64_t y) { return x ^ y; }
int64_t ShiftRight(int64_t x, int64_t y) { return x >> y; }
int64_t ShiftLeft(int64_t x, int64_t y) { return y >= 0 && y < 64 ? x << y : 0; }

Status ClampToWidth(std::span<int64_t> values, const Tensor& y) {
  const int64_t widest = BitsOf(y.type()) - 1;
  for (int64_t& value : values) value = std::clamp<int64_t>(value, 0, widest);
  return Ok();
}

constexpr TypeSet kBitTypes = {kIntegerTypes, Type::kBool};
constexpr BinaryRule kLogicalAnd = {
    .loops = kOnIntegers<And>, .only_types = Type::kBool, .function = Function::kMinimum};
constexpr BinaryRule kLogicalOr = {
    .loops = kOnIntegers<Or>, .only_types = Type::kBool, .function = Function::kMaximum};
constexpr BinaryRule kAnd = {.loops = kOnIntegers<And>, .only_types = kBitTypes};
constexpr BinaryRule kOr = {.loops = kOnIntegers<Or>, .only_types = kBitTypes};
constexpr BinaryRule kXor = {.loops = kOnIntegers<Xor>, .only_types = kBitTypes};
constexpr BinaryRule kRightShift = {.loops = kOnIntegers<ShiftRight>, .screen = ClampToWidth};
constexpr BinaryRule kLeftShift = {.loops = kOnIntegers<ShiftLeft>, .only_types = kIntegerTypes};
// TensorFlow clamps the count, where StableHLO shifts everything out.
constexpr BinaryRule kClampedLeftShift = {.loops = kOnIntegers<ShiftLeft>, .screen = ClampToWidth};

}  // namespace

FLATRUN_OP(LOGICAL_AND, Binary{&kLogicalAnd});
FLATRUN_OP(LOGICAL_OR, Binary{&kLogicalOr});
FLATRUN_OP(BITWISE_XOR, Binary{&kXor});
FLATRUN_OP(RIGHT_SHIFT, Binary{&kRightShift});

FLATRUN_OP(STABLEHLO_AND, Binary{&kAnd});
FLATRUN_OP(STABLEHLO_OR, Binary{&kOr});
FLATRUN_OP(STABLEHLO_SHIFT_LEFT, Binary{&kLeftShift});

FLATRUN_CUSTOM_OP(FlexLeftShift, Binary{&kClampedLeftShift});

}  // namespace flatrun
