#include "kernels/ops/common/combiners.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace flatrun {
namespace {

constexpr auto kAdd = [](auto x, auto y) { return x + y; };
constexpr auto kMultiply = [](auto x, auto y) { return x * y; };
// NOLINTBEGIN(misc-redundant-expression): x != x finds a NaN, in a vector too.
constexpr auto kGreater = [](auto x, auto y) { return x > y || x != x ? x : y; };
constexpr auto kLesser = [](auto x, auto y) { return x < y || x != x ? x : y; };
// NOLINTEND(misc-redundant-expression)

int64_t IntegerExtreme(Type type, bool least) {
  if (type == Type::kBool) return least ? 0 : 1;
  const bool is_signed = kSignedTypes.Has(type);
  const auto greatest = static_cast<int64_t>(UINT64_MAX >> (64 - BitsOf(type) + is_signed));
  return !least ? greatest : is_signed ? ~greatest : 0;
}

double GreatestFinite(Type type) {
  if (type == Type::kFloat16) return 0x1.ffcp15;
  if (type == Type::kBFloat16) return 0x1.fep127;
  return type == Type::kFloat64 ? DBL_MAX : FLT_MAX;
}

}  // namespace

constinit const Combiner kSum = {OrderedLoops<kAdd>(EachPair<Complex, kAdd>), Combiner::kZero};
constinit const Combiner kProduct = {OrderedLoops<kMultiply>(EachPair<Complex, Multiply>),
                                     Combiner::kOne};
constinit const Combiner kMaximum = {OrderedLoops<kGreater>(), Combiner::kLeast};
constinit const Combiner kMinimum = {OrderedLoops<kLesser>(), Combiner::kGreatest};

void KeepGreaterUnsigned(void* x, const void* y, int count) {
  EachPair<uint64_t, kGreater>(x, y, count);
}

void KeepLesserUnsigned(void* x, const void* y, int count) {
  EachPair<uint64_t, kLesser>(x, y, count);
}

void Combiner::Start(Domain domain, Type type, bool finite, void* values, int count) const {
  const bool is_extreme = identity == kLeast || identity == kGreatest;
  const int unit = identity == kLeast ? -1 : identity == kZero ? 0 : 1;
  const double real = !is_extreme ? unit : unit * (finite ? GreatestFinite(type) : INFINITY);
  if (domain == Domain::kFloat) {
    std::fill_n(static_cast<float*>(values), count, static_cast<float>(real));
  } else if (domain == Domain::kDouble) {
    std::fill_n(static_cast<double*>(values), count, real);
  } else if (domain == Domain::kComplex) {
    std::fill_n(static_cast<Complex*>(values), count, Complex{real, 0});
  } else {
    std::fill_n(static_cast<int64_t*>(values), count,
                is_extreme ? IntegerExtreme(type, identity == kLeast) : unit);
  }
}

}  // namespace flatrun
