#include "core/checker/deviation.h"

#include <algorithm>
#include <cmath>

namespace flatrun::checker {
namespace {

constexpr TypeSet kInexactTypes = {kFloatTypes, kComplexTypes};
constexpr Deviation kInfinitelyFar = {INFINITY, INFINITY};

// A complex element is two numbers.
double NumberAt(const Tensor& tensor, int i) {
  switch (tensor.type()) {
    case Type::kFloat32:
    case Type::kComplex64:
      return tensor.data<float>()[i];
    case Type::kFloat64:
    case Type::kComplex128:
      return tensor.data<double>()[i];
    case Type::kFloat16:
      return static_cast<float>(tensor.data<Float16>()[i]);
    case Type::kBFloat16:
      return static_cast<float>(tensor.data<BFloat16>()[i]);
    case Type::kUInt64:
      return static_cast<double>(tensor.data<uint64_t>()[i]);
    default:
      return static_cast<double>(tensor.IndexAt(i));
  }
}

}  // namespace

Deviation DeviationOf(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type() || a.shape() != b.shape()) return kInfinitelyFar;
  Deviation deviation;
  if (!kValueTypes.Has(a.type())) return deviation;
  const int count = a.count() * (kComplexTypes.Has(a.type()) ? 2 : 1);
  for (int i = 0; i < count; ++i) {
    if (a.type() == Type::kString) {
      if (a.StringAt(i) != b.StringAt(i)) return kInfinitelyFar;
      continue;
    }
    const double x = NumberAt(a, i), y = NumberAt(b, i);
    if (std::isfinite(x)) deviation.largest = std::max(deviation.largest, std::abs(x));
    // Two 64-bit integers may round to the same double.
    const bool differ_as_integers = !kInexactTypes.Has(a.type()) && a.IndexAt(i) != b.IndexAt(i);
    if ((x == y && !differ_as_integers) || (std::isnan(x) && std::isnan(y))) continue;
    const double gap = std::max(std::abs(x - y), differ_as_integers ? 1.0 : 0.0);
    if (!std::isfinite(gap)) return kInfinitelyFar;
    deviation.max_abs = std::max(deviation.max_abs, gap);
    deviation.max_rel = std::max(deviation.max_rel, gap / std::max(std::abs(x), std::abs(y)));
  }
  return deviation;
}

bool Departs(const Tensor& a, const Tensor& b, const Tolerance& tolerance) {
  const Deviation deviation = DeviationOf(a, b);
  if (kInexactTypes.Has(a.type())) {
    return deviation.max_abs > tolerance.absolute + tolerance.relative * deviation.largest;
  }
  return deviation.max_abs > (a.is_quantized() ? tolerance.steps : 0);
}

}  // namespace flatrun::checker
