// The mathematical functions of one operand. Rare ones are computed in double whatever the type,
// and LOG only in float, to link less of the C library.

#include <cmath>

#include "kernels/ops/elementwise/unary.h"

namespace flatrun {
namespace {

constexpr auto kMagnitude = [](auto x) { return __builtin_elementwise_abs(x); };
constexpr auto kNegated = [](auto x) { return -x; };
constexpr auto kSquared = [](auto x) { return x * x; };
constexpr auto kRoot = [](auto x) { return __builtin_elementwise_sqrt(x); };
constexpr auto kInverseRoot = [](auto x) { return 1 / __builtin_elementwise_sqrt(x); };
constexpr auto kDown = [](auto x) { return __builtin_elementwise_floor(x); };
constexpr auto kUp = [](auto x) { return __builtin_elementwise_ceil(x); };
constexpr auto kToEven = [](auto x) { return __builtin_elementwise_roundeven(x); };

template <typename T>
T SignOf(T x) {
  return x > 0 ? 1 : x < 0 ? -1 : 0;
}

int64_t Magnitude(int64_t x) { return x < 0 ? -x : x; }
int64_t Not(int64_t x) { return x == 0 ? 1 : 0; }

template <auto kFunction>
constexpr UnaryRule OnReals(Function function = Function::kOther, UnaryLoop integers = nullptr) {
  return {{EachLanes<kFunction>, Each<double, kFunction>, integers}, {function}};
}

constexpr UnaryRule kAbs = OnReals<kMagnitude>(Function::kAbs, Each<int64_t, Magnitude>);
constexpr UnaryRule kNeg = OnReals<kNegated>(Function::kNegate, Each<int64_t, kNegated>);
constexpr UnaryRule kSquare = OnReals<kSquared>(Function::kSquare, Each<int64_t, kSquared>);
constexpr UnaryRule kSqrt = OnReals<kRoot>(Function::kSqrt);
constexpr UnaryRule kRsqrt = OnReals<kInverseRoot>(Function::kRsqrt);
constexpr UnaryRule kFloor = OnReals<kDown>();
constexpr UnaryRule kCeil = OnReals<kUp>();
constexpr UnaryRule kRound = OnReals<kToEven>();
constexpr UnaryRule kSign = {{.doubles = Each<double, SignOf>, .integers = Each<int64_t, SignOf>}};
constexpr UnaryRule kExp = {{Each<float, expf>, Each<double, exp>}, {Function::kExp}};
constexpr UnaryRule kLog = {{Each<float, logf>}, {Function::kLog}};
constexpr UnaryRule kSin = {{.doubles = Each<double, sin>}, {Function::kSin}};
constexpr UnaryRule kCos = {{.doubles = Each<double, cos>}, {Function::kCos}};
constexpr UnaryRule kCbrt = {{.doubles = Each<double, cbrt>}};
constexpr UnaryRule kNot = {.loops = {.integers = Each<int64_t, Not>}, .is_logical = true};

}  // namespace

FLATRUN_OP(ABS, Unary{&kAbs});
FLATRUN_OP(NEG, Unary{&kNeg});
FLATRUN_OP(SIGN, Unary{&kSign});
FLATRUN_OP(SQUARE, Unary{&kSquare});
FLATRUN_OP(SQRT, Unary{&kSqrt});
FLATRUN_OP(RSQRT, Unary{&kRsqrt});
FLATRUN_OP(FLOOR, Unary{&kFloor});
FLATRUN_OP(CEIL, Unary{&kCeil});
FLATRUN_OP(ROUND, Unary{&kRound});
FLATRUN_OP(EXP, Unary{&kExp});
FLATRUN_OP(LOG, Unary{&kLog});
FLATRUN_OP(SIN, Unary{&kSin});
FLATRUN_OP(COS, Unary{&kCos});
FLATRUN_OP(LOGICAL_NOT, Unary{&kNot});

FLATRUN_OP(STABLEHLO_ABS, Unary{&kAbs});
FLATRUN_OP(STABLEHLO_NEGATE, Unary{&kNeg});
FLATRUN_OP(STABLEHLO_RSQRT, Unary{&kRsqrt});
FLATRUN_OP(STABLEHLO_CBRT, Unary{&kCbrt});
FLATRUN_OP(STABLEHLO_FLOOR, Unary{&kFloor});
FLATRUN_OP(STABLEHLO_EXPONENTIAL, Unary{&kExp});
FLATRUN_OP(STABLEHLO_LOG, Unary{&kLog});
FLATRUN_OP(STABLEHLO_COSINE, Unary{&kCos});

}  // namespace flatrun
