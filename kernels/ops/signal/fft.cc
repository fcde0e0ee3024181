#include "kernels/ops/signal/fft.h"

#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

namespace flatrun {
namespace {

[[gnu::always_inline]] inline Complex TimesMinusI(Complex z) { return Conjugate(z.yx); }

// One pass of Stockham's algorithm. The input is [radix, groups, run] and the output
// [groups, radix, run]: each group is transformed along the radix, and turned by its own roots.
struct Pass {
  const Complex* roots;
  int radix, groups, run;
  int root_step;  // roots[root_step] is the first root of order radix * groups.

  void RunFour(const Complex* in, Complex* out) const {
    const int quarter = groups * run, width = run;
    for (int group = 0; group < groups; ++group, out += 3 * width) {
      const int turn = group * root_step;
      const Complex w1 = roots[turn], w2 = roots[2 * turn], w3 = roots[3 * turn];
      for (const Complex* end = in + width; in < end; ++in, ++out) {
        const Complex a = in[0], b = in[quarter], c = in[2 * quarter], d = in[3 * quarter];
        const Complex odd = TimesMinusI(b - d);
        out[0] = (a + c) + (b + d);
        out[width] = Multiply(a - c + odd, w1);
        out[2 * width] = Multiply((a + c) - (b + d), w2);
        out[3 * width] = Multiply(a - c - odd, w3);
      }
    }
  }

  Status RunAny(const Complex* in, Complex* out, Pacer& pacer) const {
    const int part = groups * run, all_roots = radix * groups * root_step;
    for (int group = 0; group < groups; ++group, in += run) {
      for (int k = 0; k < radix; ++k) {
        const Complex turn = roots[group * k * root_step];
        const int step = k * groups * root_step;
        for (int i = 0; i < run; ++i) {
          Complex sum = in[i];
          for (int j = 1, root = step; j < radix; ++j) {
            sum += Multiply(in[i + j * part], roots[root]);
            root += root < all_roots - step ? step : step - all_roots;
          }
          *out++ = Multiply(sum, turn);
        }
        FLATRUN_TRY(pacer.Spend(radix * run));
      }
    }
    return Ok();
  }
};

int NextRadix(int points) {
  if (points % 4 == 0) return 4;
  for (int factor = 2; factor <= points / factor; ++factor) {
    if (points % factor == 0) return factor;
  }
  return points;
}

}  // namespace

Status Fft::Plan(Allocator& allocator, int length) {
  if (length == length_) return Ok();
  length_ = 0;
  FLATRUN_TRY(roots_.Reserve(allocator, uint64_t{sizeof(Complex)} * length));
  for (int j = 0; j < length; ++j) {
    const double angle = -2 * std::numbers::pi * j / length;
    roots_.data<Complex>()[j] = Complex{std::cos(angle), std::sin(angle)};
  }
  length_ = length;
  return Ok();
}

Status Fft::Passes(Complex* work, int count, Pacer& pacer) const {
  Complex *in = work, *out = work + count;
  for (int points = count; points > 1; std::swap(in, out)) {
    const int radix = NextRadix(points);
    const Pass pass{roots_.data<Complex>(), radix, points / radix, count / points,
                    length_ / points};
    if (radix == 4) {
      pass.RunFour(in, out);
    } else {
      FLATRUN_TRY(pass.RunAny(in, out, pacer));
    }
    FLATRUN_TRY(pacer.Spend(count));
    points /= radix;
  }
  if (in != work) std::memcpy(work, in, count * sizeof(Complex));
  return pacer.Spend(1);
}

Status Fft::TransformReal(Complex* work, Pacer& pacer) const {
  if (length_ % 2 == 1) {
    const auto* reals = reinterpret_cast<const double*>(work);
    for (int j = length_ - 1; j >= 0; --j) work[j] = Complex{reals[j], 0};
    return Transform(work, pacer);
  }
  // Read in pairs, the samples are z = even + i odd: half as many points, whose two spectra are
  // told apart by their symmetry.
  const int half = length_ / 2;
  FLATRUN_TRY(Passes(work, half, pacer));
  work[half] = work[0];
  const Complex* roots = roots_.data<Complex>();
  for (int k = 0; k <= half / 2; ++k) {
    const Complex z = work[k] * 0.5, mirrored = Conjugate(work[half - k]) * 0.5;
    const Complex even = z + mirrored, odd = Multiply(TimesMinusI(z - mirrored), roots[k]);
    work[k] = even + odd;
    work[half - k] = Conjugate(even - odd);
  }
  return Ok();
}

}  // namespace flatrun
