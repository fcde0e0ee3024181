#pragma once

// Arithmetic is written for four kinds of number, and a tensor is widened to one of them.

#include <array>
#include <cstdint>

#include "kernels/ops/common/elements.h"

namespace flatrun {

// float, double, int64_t and Complex.
enum class Domain : uint8_t { kFloat, kDouble, kInteger, kComplex };

// x is the real part and y the imaginary one.
using Complex = double __attribute__((ext_vector_type(2)));

[[gnu::always_inline]] inline Complex Multiply(Complex a, Complex b) {
  return a * b.xx + a.yx * b.yy * Complex{-1, 1};
}

constexpr size_t SizeOf(Domain domain) {
  return domain == Domain::kFloat ? 4 : domain == Domain::kComplex ? 16 : 8;
}

// Room for kBlockSize numbers of any domain, and for one vector more.
using Block = std::array<Complex, kBlockSize + 1>;

// Types that widen without loss. int64_t would misorder a uint64.
constexpr TypeSet kFloatDomainTypes = {Type::kFloat32, Type::kFloat16, Type::kBFloat16,
                                       kQuantizedTypes};
constexpr TypeSet kIntegerDomainTypes = {kEightBitTypes, kIndexTypes, Type::kUInt16, Type::kUInt32};
constexpr TypeSet kSignedTypes = {Type::kInt8, kIndexTypes};
constexpr TypeSet kOrderedTypes = {kFloatTypes, kIntegerDomainTypes};

// Whether it stands for real numbers. Arithmetic ignores the scale of a bool or a wide integer.
bool IsScaled(const Tensor& tensor);
Domain DomainOf(const Tensor& tensor);
// Fails if it has a scale for each channel or block.
Status ExpectPerTensor(const Tensor& tensor);
// Fails unless the two have the same type, and either one scale each or none.
Status ExpectAlike(const Tensor& a, const Tensor& b);

// Elements [first, first + count) as numbers of a domain, and back. Scales apply to reals alone.
void Widen(Domain domain, const Tensor& tensor, int first, int count, void* out);
void Narrow(Domain domain, Tensor& tensor, int first, int count, const void* values);

// One operation, in each domain that has it.
template <typename Loop>
struct Loops {
  Loop floats, doubles, integers, complexes;

  Loop For(Domain domain) const {
    return std::array{floats, doubles, integers, complexes}[static_cast<int>(domain)];
  }

  TypeSet types() const {
    return {floats ? kFloatDomainTypes : TypeSet(),
            doubles ? TypeSet{kFloatDomainTypes, Type::kFloat64} : TypeSet(),
            integers ? kIntegerDomainTypes : TypeSet(), complexes ? kComplexTypes : TypeSet()};
  }

  // The narrowest domain that has a loop, for a tensor of one of types().
  Result<Domain> Choose(const Tensor& tensor) const {
    Domain domain = DomainOf(tensor);
    if (domain == Domain::kFloat && !floats) domain = doubles ? Domain::kDouble : Domain::kInteger;
    if (!For(domain)) return Invalid("{} has no scale", tensor);
    return domain;
  }
};

}  // namespace flatrun
