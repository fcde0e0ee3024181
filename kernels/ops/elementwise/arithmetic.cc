// Arithmetic on two operands. Integers wrap.

#include <algorithm>
#include <cmath>

#include "core/graph/options.h"
#include "kernels/ops/elementwise/binary.h"

namespace flatrun {
namespace {

template <typename Table>
int ActivationIn(const OpContext& op) {
  return op.options<Table>().fused_activation_function();
}

Status RefuseZero(std::span<int64_t> values, const Tensor& y) {
  return std::ranges::count(values, 0) == 0 ? Ok() : Invalid("division by zero: {} holds 0", y);
}

Status RefuseNegative(std::span<int64_t> values, const Tensor& y) {
  const int64_t least = std::ranges::min(values);
  return least >= 0 ? Ok() : Invalid("the integer exponent {} holds {}, below 0", y, least);
}

// The least int64 divided by -1 would trap.
int64_t Quotient(int64_t x, int64_t y) { return y == -1 ? -x : x / y; }
int64_t Remainder(int64_t x, int64_t y) { return y == -1 ? 0 : x % y; }
double RealRemainder(double x, double y) { return std::fmod(x, y); }

// A truncated remainder, given the sign of the divisor.
template <typename T>
T Floored(T remainder, T y) {
  return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

int64_t IntegerPower(int64_t x, int64_t y) {
  int64_t power = 1;
  for (; y > 0; y /= 2, x *= x) power *= y % 2 == 1 ? x : 1;
  return power;
}

float RealPower(float x, float y) { return y == 2 ? x * x : y == 3 ? x * x * x : std::pow(x, y); }

Complex ComplexQuotient(Complex x, Complex y) {
  // Scaled first, so that the square neither overflows nor vanishes.
  const Complex unit = y / std::max(std::fabs(y.x), std::fabs(y.y));
  return Multiply(x, Complex{unit.x, -unit.y}) / (y.x * unit.x + y.y * unit.y);
}

constexpr auto kMinus = [](auto x, auto y) { return x - y; };
constexpr auto kOver = [](auto x, auto y) { return x / y; };
constexpr auto kSloped = [](auto x, auto slope) { return x < 0 ? x * slope : x; };

constexpr Loops<BinaryLoop> kDifference = OrderedLoops<kMinus>(EachPair<Complex, kMinus>);
constexpr Loops<BinaryLoop> kQuotient = {EachPairOfLanes<kOver>, EachPair<double, kOver>,
                                         EachPair<int64_t, Quotient>,
                                         EachPair<Complex, ComplexQuotient>};
constexpr Loops<BinaryLoop> kSquaredDistance =
    OrderedLoops<[](auto x, auto y) { return (x - y) * (x - y); }>();
constexpr Loops<BinaryLoop> kFlooredQuotient = {
    .doubles = EachPair<double, [](double x, double y) { return std::floor(x / y); }>,
    .integers = EachPair<int64_t, [](int64_t x, int64_t y) {
      return Quotient(x, y) - (Remainder(x, y) != 0 && (x < 0) != (y < 0) ? 1 : 0);
    }>};
constexpr Loops<BinaryLoop> kFlooredRemainder = {
    .doubles = EachPair<double, [](double x, double y) { return Floored(RealRemainder(x, y), y); }>,
    .integers =
        EachPair<int64_t, [](int64_t x, int64_t y) { return Floored(Remainder(x, y), y); }>};
constexpr Loops<BinaryLoop> kRemainder = {.doubles = EachPair<double, RealRemainder>,
                                          .integers = EachPair<int64_t, Remainder>};
constexpr Loops<BinaryLoop> kPower = {.floats = EachPair<float, RealPower>,
                                      .integers = EachPair<int64_t, IntegerPower>};
constexpr Loops<BinaryLoop> kAngle = {
    .doubles = EachPair<double, [](double y, double x) { return std::atan2(y, x); }>};
constexpr Loops<BinaryLoop> kSlopeBelowZero = {.floats = EachPairOfLanes<kSloped>};

constexpr TypeSet kMoreIntegers = {Type::kBool, Type::kUInt64};
constexpr BinaryRule kAdd = {.loops = kSum.loops,
                             .more_types = kMoreIntegers,
                             .activation = ActivationIn<schema::AddOptions>,
                             .function = Function::kAdd};
constexpr BinaryRule kSub = {.loops = kDifference,
                             .more_types = Type::kUInt64,
                             .activation = ActivationIn<schema::SubOptions>,
                             .function = Function::kSubtract};
constexpr BinaryRule kMul = {.loops = kProduct.loops,
                             .more_types = kMoreIntegers,
                             .mixes_widths = true,
                             .activation = ActivationIn<schema::MulOptions>,
                             .function = Function::kMultiply};
constexpr BinaryRule kDiv = {.loops = kQuotient,
                             .activation = ActivationIn<schema::DivOptions>,
                             .screen = RefuseZero,
                             .function = Function::kDivide};
constexpr BinaryRule kMax = {.loops = kMaximum.loops,
                             .more_types = kMoreIntegers,
                             .on_uint64 = KeepGreaterUnsigned,
                             .function = Function::kMaximum};
constexpr BinaryRule kMin = {.loops = kMinimum.loops,
                             .more_types = kMoreIntegers,
                             .on_uint64 = KeepLesserUnsigned,
                             .function = Function::kMinimum};
constexpr BinaryRule kSquaredDifference = {.loops = kSquaredDistance,
                                           .function = Function::kSquaredDifference};
constexpr BinaryRule kFloorDiv = {.loops = kFlooredQuotient, .screen = RefuseZero};
constexpr BinaryRule kFloorMod = {.loops = kFlooredRemainder, .screen = RefuseZero};
constexpr BinaryRule kTruncateMod = {.loops = kRemainder, .screen = RefuseZero};
constexpr BinaryRule kPow = {
    .loops = kPower, .screen = RefuseNegative, .function = Function::kPower};
constexpr BinaryRule kAtan2 = {.loops = kAngle};
constexpr BinaryRule kPrelu = {
    .loops = kSlopeBelowZero, .mixes_widths = true, .function = Function::kPrelu};

}  // namespace

FLATRUN_OP(ADD, Binary{&kAdd});
FLATRUN_OP(SUB, Binary{&kSub});
FLATRUN_OP(MUL, Binary{&kMul});
FLATRUN_OP(DIV, Binary{&kDiv});
FLATRUN_OP(MAXIMUM, Binary{&kMax});
FLATRUN_OP(MINIMUM, Binary{&kMin});
FLATRUN_OP(SQUARED_DIFFERENCE, Binary{&kSquaredDifference});
FLATRUN_OP(FLOOR_DIV, Binary{&kFloorDiv});
FLATRUN_OP(FLOOR_MOD, Binary{&kFloorMod});
FLATRUN_OP(POW, Binary{&kPow});
FLATRUN_OP(ATAN2, Binary{&kAtan2});
FLATRUN_OP(PRELU, Binary{&kPrelu});

FLATRUN_OP(STABLEHLO_ADD, Binary{&kAdd});
FLATRUN_OP(STABLEHLO_SUBTRACT, Binary{&kSub});
FLATRUN_OP(STABLEHLO_MULTIPLY, Binary{&kMul});
FLATRUN_OP(STABLEHLO_DIVIDE, Binary{&kDiv});
FLATRUN_OP(STABLEHLO_MAXIMUM, Binary{&kMax});
FLATRUN_OP(STABLEHLO_MINIMUM, Binary{&kMin});
FLATRUN_OP(STABLEHLO_REMAINDER, Binary{&kTruncateMod});
FLATRUN_OP(STABLEHLO_POWER, Binary{&kPow});

}  // namespace flatrun
