#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace flatrun {

// A sum of terms in a few variables, whose powers may be negative. Two spellings of one formula
// expand to the same terms, so a rewrite can match by meaning.
class Polynomial {
 public:
  static constexpr int kVariables = 6;
  using Powers = std::array<int8_t, kVariables>;
  struct Term {
    double coefficient;
    Powers powers;
  };

  // The powers of a product of these variables.
  static Powers Product(std::initializer_list<int> variables);

  Polynomial() = default;
  explicit Polynomial(double coefficient, const Powers& powers = {}) { Add({coefficient, powers}); }
  // What anything becomes that has no expansion, or a long one. It spreads like a NaN.
  static Polynomial Unknown();

  bool is_known() const { return is_known_; }
  const std::vector<Term>& terms() const { return terms_; }
  // 0 if it has no such term.
  double CoefficientOf(const Powers& powers) const;

  // Terms that cancel but for the rounding of float32 constants are dropped.
  void Add(const Term& term);
  Polynomial Plus(const Polynomial& other, double factor = 1) const;
  Polynomial Times(const Polynomial& other) const;
  bool Equals(const Polynomial& other) const;

 private:
  std::vector<Term> terms_;
  bool is_known_ = true;
};

}  // namespace flatrun
