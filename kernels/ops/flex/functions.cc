// TensorFlow's functions of each element that no builtin operator has, or has only for some types.
// Reals are computed in double whatever their type.

#include <algorithm>
#include <cmath>
#include <complex>

#include "core/graph/options.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/elementwise/binary.h"
#include "kernels/ops/elementwise/unary.h"
#include "kernels/ops/flex/other_types.h"

namespace flatrun {
namespace {

template <auto kFunction, typename... Operands>
Complex OnComplex(Operands... z) {
  const std::complex<double> result = kFunction(std::complex<double>(z.x, z.y)...);
  return {result.real(), result.imag()};
}

template <double (*kFunction)(double)>
constexpr UnaryRule kOnReals = {{.doubles = Each<double, kFunction>}};
template <auto kFunction>
constexpr UnaryRule kOnRealsAndIntegers = {
    {.doubles = Each<double, kFunction>, .integers = Each<int64_t, kFunction>}};
template <auto kFunction>
constexpr UnaryRule kAnalytic = {{.doubles = Each<double, kFunction>,
                                  .complexes = Each<Complex, OnComplex<kFunction, Complex>>}};

template <auto kFunction>
constexpr Loops<BinaryLoop> kAnalyticLoops = {
    .doubles = EachPair<double, kFunction>,
    .complexes = EachPair<Complex, OnComplex<kFunction, Complex, Complex>>};
template <auto kFunction>
constexpr BinaryRule kAnalyticPair = {.loops = kAnalyticLoops<kFunction>};

constexpr auto kNegative = [](auto x) { return -x; };
constexpr auto kSquare = [](auto x) { return x * x; };
constexpr auto kReciprocal = [](auto x) { return 1.0 / x; };
constexpr auto kRoot = [](auto x) { return std::sqrt(x); };
constexpr auto kInverseRoot = [](auto x) { return 1.0 / std::sqrt(x); };
constexpr auto kExp = [](auto x) { return std::exp(x); };
constexpr auto kLog = [](auto x) { return std::log(x); };
constexpr auto kSin = [](auto x) { return std::sin(x); };
constexpr auto kCos = [](auto x) { return std::cos(x); };
constexpr auto kTan = [](auto x) { return std::tan(x); };
constexpr auto kTanh = [](auto x) { return std::tanh(x); };
constexpr auto kSigmoid = [](auto x) { return 1.0 / (1.0 + std::exp(-x)); };
constexpr auto kSign = [](auto x) { return x == 0.0 ? x : x / std::abs(x); };
constexpr auto kRelu = [](auto x) { return x < 0 ? 0 : x; };
constexpr auto kRelu6 = [](auto x) { return x < 0 ? 0 : x > 6 ? 6 : x; };

double RealSign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
double Elu(double x) { return x < 0 ? std::expm1(x) : x; }
// The constants of Klambauer et al., "Self-Normalizing Neural Networks".
double Selu(double x) {
  return 1.0507009873554805 * (x < 0 ? 1.6732632423543772 * std::expm1(x) : x);
}
double Softsign(double x) { return x / (1 + std::fabs(x)); }
// log(1 + e^x), in a form that cannot overflow.
double Softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::fabs(x))); }
// Not lgamma, which writes the sign to a global.
double LogGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}
int64_t Unchanged(int64_t x) { return x; }
int64_t Inverted(int64_t x) { return ~x; }
Complex Conjugated(Complex z) { return {z.x, -z.y}; }
template <typename T>
T One(T /*x*/) {
  if constexpr (std::is_same_v<T, Complex>) return {1, 0};
  return 1;
}

void LeakyRelu(void* values, int count, float alpha) {
  for (double& x : std::span(static_cast<double*>(values), count)) x = x < 0 ? x * alpha : x;
}
float Alpha(const OpContext& op) { return op.options<schema::LeakyReluOptions>().alpha(); }

constexpr UnaryRule kLeakyRelu = {{.doubles = LeakyRelu}, {}, Alpha};
constexpr UnaryRule kSignOrNan = {
    {.doubles = Each<double, RealSign>, .complexes = kAnalytic<kSign>.loops.complexes}};
constexpr UnaryRule kSameIntegers = {{.integers = Each<int64_t, Unchanged>}};
constexpr UnaryRule kInvert = {{.integers = Each<int64_t, Inverted>}};
constexpr UnaryRule kConjugate = {{.complexes = Each<Complex, Conjugated>}};
constexpr UnaryRule kOnes = {{.doubles = Each<double, One>,
                              .integers = Each<int64_t, One>,
                              .complexes = Each<Complex, One>}};

// Where the operand that is tested is 0, so is the result, whatever the other one holds.
constexpr auto kDivideNoNan = [](auto x, auto y) { return y == 0.0 ? 0.0 : x / y; };
constexpr auto kMultiplyNoNan = [](auto x, auto y) { return y == 0.0 ? 0.0 : x * y; };
constexpr auto kXOverY = [](auto x, auto y) { return x == 0.0 ? 0.0 : x / y; };
constexpr auto kXLogY = [](auto x, auto y) { return x == 0.0 ? 0.0 : x * std::log(y); };
constexpr auto kPower = [](auto x, auto y) { return std::pow(x, y); };

constexpr Loops<BinaryLoop> kTruncatedQuotient = {
    .doubles = EachPair<double, [](double x, double y) { return std::trunc(x / y); }>};
constexpr BinaryRule kTruncateDiv = {.loops = kTruncatedQuotient};

struct Classify {
  static constexpr Signature kSignature = {{{{"x", kFloatTypes}}}};
  bool (*holds)(double x);

  static Status Prepare(OpContext& op) { return op.SetOutput(0, Type::kBool, op.input(0).shape()); }

  Status Run(OpContext& op) const {
    std::array<double, kBlockSize> block;
    return ForEachBlock(op, op.input(0).count(), [&](int first, int count) {
      ReadElements(op.input(0), first, std::span(block.data(), count));
      std::transform(block.begin(), block.begin() + count, op.output(0).data<bool>() + first,
                     holds);
    });
  }
};

}  // namespace

namespace flex {

FLATRUN_DEFINE_FACTORY(WideNeg, Unary{&kAnalytic<kNegative>});
FLATRUN_DEFINE_FACTORY(WideSquare, Unary{&kAnalytic<kSquare>});
FLATRUN_DEFINE_FACTORY(WideSqrt, Unary{&kAnalytic<kRoot>});
FLATRUN_DEFINE_FACTORY(WideRsqrt, Unary{&kAnalytic<kInverseRoot>});
FLATRUN_DEFINE_FACTORY(WideExp, Unary{&kAnalytic<kExp>});
FLATRUN_DEFINE_FACTORY(WideLog, Unary{&kAnalytic<kLog>});
FLATRUN_DEFINE_FACTORY(WideSin, Unary{&kAnalytic<kSin>});
FLATRUN_DEFINE_FACTORY(WideCos, Unary{&kAnalytic<kCos>});
FLATRUN_DEFINE_FACTORY(WideTanh, Unary{&kAnalytic<kTanh>});
FLATRUN_DEFINE_FACTORY(WideSigmoid, Unary{&kAnalytic<kSigmoid>});
FLATRUN_DEFINE_FACTORY(WideRelu, Unary{&kOnReals<kRelu>});
FLATRUN_DEFINE_FACTORY(WideRelu6, Unary{&kOnRealsAndIntegers<kRelu6>});
FLATRUN_DEFINE_FACTORY(WideLeakyRelu, Unary{&kLeakyRelu});
FLATRUN_DEFINE_FACTORY(WideElu, Unary{&kOnReals<Elu>});
FLATRUN_DEFINE_FACTORY(WidePow, Binary{&kAnalyticPair<kPower>});
FLATRUN_DEFINE_FACTORY(SignKeepingNan, Unary{&kSignOrNan});
FLATRUN_DEFINE_FACTORY(RoundIntegers, Unary{&kSameIntegers});
FLATRUN_DEFINE_FACTORY(TruncateDivReals, Binary{&kTruncateDiv});

}  // namespace flex

FLATRUN_CUSTOM_OP(FlexReciprocal, Unary{&kAnalytic<kReciprocal>});
FLATRUN_CUSTOM_OP(FlexInv, Unary{&kAnalytic<kReciprocal>});
FLATRUN_CUSTOM_OP(FlexTan, Unary{&kAnalytic<kTan>});
FLATRUN_CUSTOM_OP(FlexAcos, Unary{&kOnReals<acos>});
FLATRUN_CUSTOM_OP(FlexAsin, Unary{&kOnReals<asin>});
FLATRUN_CUSTOM_OP(FlexAtan, Unary{&kOnReals<atan>});
FLATRUN_CUSTOM_OP(FlexCosh, Unary{&kOnReals<cosh>});
FLATRUN_CUSTOM_OP(FlexSinh, Unary{&kOnReals<sinh>});
FLATRUN_CUSTOM_OP(FlexAcosh, Unary{&kOnReals<acosh>});
FLATRUN_CUSTOM_OP(FlexAsinh, Unary{&kOnReals<asinh>});
FLATRUN_CUSTOM_OP(FlexAtanh, Unary{&kOnReals<atanh>});
FLATRUN_CUSTOM_OP(FlexErf, Unary{&kOnReals<erf>});
FLATRUN_CUSTOM_OP(FlexErfc, Unary{&kOnReals<erfc>});
FLATRUN_CUSTOM_OP(FlexExpm1, Unary{&kOnReals<expm1>});
FLATRUN_CUSTOM_OP(FlexLog1p, Unary{&kOnReals<log1p>});
FLATRUN_CUSTOM_OP(FlexLgamma, Unary{&kOnReals<LogGamma>});
FLATRUN_CUSTOM_OP(FlexSelu, Unary{&kOnReals<Selu>});
FLATRUN_CUSTOM_OP(FlexSoftplus, Unary{&kOnReals<Softplus>});
FLATRUN_CUSTOM_OP(FlexSoftsign, Unary{&kOnReals<Softsign>});
FLATRUN_CUSTOM_OP(FlexInvert, Unary{&kInvert});
FLATRUN_CUSTOM_OP(FlexConj, Unary{&kConjugate});
FLATRUN_CUSTOM_OP(FlexOnesLike, Unary{&kOnes});
FLATRUN_CUSTOM_OP(FlexDivNoNan, Binary{&kAnalyticPair<kDivideNoNan>});
FLATRUN_CUSTOM_OP(FlexMulNoNan, Binary{&kAnalyticPair<kMultiplyNoNan>});
FLATRUN_CUSTOM_OP(FlexXdivy, Binary{&kAnalyticPair<kXOverY>});
FLATRUN_CUSTOM_OP(FlexXlogy, Binary{&kAnalyticPair<kXLogY>});
FLATRUN_CUSTOM_OP(FlexIsNan, Classify{[](double x) { return std::isnan(x); }});
FLATRUN_CUSTOM_OP(FlexIsInf, Classify{[](double x) { return std::isinf(x); }});
FLATRUN_CUSTOM_OP(FlexIsFinite, Classify{[](double x) { return std::isfinite(x); }});

}  // namespace flatrun
