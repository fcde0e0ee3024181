#include "core/optimize/polynomial.h"

#include <algorithm>
#include <cmath>

namespace flatrun {
namespace {

constexpr size_t kMostTerms = 8;
constexpr int kGreatestPower = 4;
constexpr double kRounding = 1e-6;

}  // namespace

Polynomial::Powers Polynomial::Product(std::initializer_list<int> variables) {
  Powers powers{};
  for (const int variable : variables) ++powers[variable];
  return powers;
}

Polynomial Polynomial::Unknown() {
  Polynomial unknown;
  unknown.is_known_ = false;
  return unknown;
}

double Polynomial::CoefficientOf(const Powers& powers) const {
  const auto term = std::ranges::find(terms_, powers, &Term::powers);
  return term == terms_.end() ? 0 : term->coefficient;
}

void Polynomial::Add(const Term& term) {
  const double sum = CoefficientOf(term.powers) + term.coefficient;
  std::erase_if(terms_, [&](const Term& other) { return other.powers == term.powers; });
  if (std::abs(sum) > kRounding * std::abs(term.coefficient)) terms_.push_back({sum, term.powers});
  const auto is_high = [](int power) { return std::abs(power) > kGreatestPower; };
  if (!is_known_ || !std::isfinite(sum) || terms_.size() > kMostTerms ||
      std::ranges::any_of(term.powers, is_high)) {
    *this = Unknown();
  }
}

Polynomial Polynomial::Plus(const Polynomial& other, double factor) const {
  Polynomial sum = other.is_known_ ? *this : other;
  for (const Term& term : other.terms_) sum.Add({term.coefficient * factor, term.powers});
  return sum;
}

Polynomial Polynomial::Times(const Polynomial& other) const {
  Polynomial product = is_known_ && other.is_known_ ? Polynomial() : Unknown();
  for (const Term& left : terms_) {
    for (Term right : other.terms_) {
      right.coefficient *= left.coefficient;
      for (int i = 0; i < kVariables; ++i) right.powers[i] += left.powers[i];
      product.Add(right);
    }
  }
  return product;
}

bool Polynomial::Equals(const Polynomial& other) const {
  const Polynomial difference = Plus(other, -1);
  return difference.is_known_ && difference.terms_.empty();
}

}  // namespace flatrun
