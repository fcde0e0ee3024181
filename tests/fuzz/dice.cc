#include "tests/fuzz/dice.h"

#include <cfloat>
#include <cmath>

namespace flatrun::test {

int64_t Dice::Integer() {
  if (!OneIn(3)) return Between(-2, OneIn(4) ? 40 : 5);
  const int bits = OneOf({7, 8, 15, 16, 16, 20, 24, 28, 29, 30, 30, 31, 31, 31, 32, 33, 62, 63});
  const uint64_t near_power = (uint64_t{1} << bits) + Between(-2, 1);
  return static_cast<int64_t>(OneIn(4) ? -near_power : near_power);
}

int32_t Dice::Dimension() {
  if (OneIn(8)) return static_cast<int32_t>(Integer());
  if (OneIn(8)) return Between(1, 300);
  return OneOf({0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 24, 32, 33, 64});
}

double Dice::Real() {
  if (!OneIn(3)) return Between(-300, 300) / 100.0;
  if (OneIn(2)) return static_cast<double>(Integer());
  const auto size = OneOf<double>({0, FLT_TRUE_MIN, FLT_MIN, 1e-20, 0.5, 1e20, FLT_MAX, INFINITY});
  return OneIn(8) ? NAN : OneIn(2) ? size : -size;
}

float Dice::Scale() {
  if (OneIn(4)) return static_cast<float>(std::abs(Real()));
  return std::ldexp(OneIn(2) ? 1 : Between(100, 200) / 100.0F, Between(-16, 3));
}

}  // namespace flatrun::test
