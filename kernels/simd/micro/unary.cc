#include "kernels/simd/micro/unary.h"

#include <cfloat>
#include <cmath>

#include "kernels/simd/micro/exponential.h"
#include "kernels/simd/micro/stream.h"
#include "kernels/xnnpack/microkernels.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

// out[i] = in[i] / (1 + 2^out[i])
[[gnu::noinline]] void Gate(const float* in, size_t count, float* out) {
  const Sigmoid<1.0F> sigmoid;
  Sweep<4>(count, [&](size_t at, size_t slot, size_t lanes) {
    const VecF32 y = LoadSlot(out + at, slot);
    StoreSlot(out + at, slot, lanes, LoadSlot(in + at, slot) * sigmoid(y));
  });
}

// x / (1 + 2^(x P(x^2))), in two passes over a block: one would not fit the registers.
template <float... kCoefficients>
FLATRUN_INLINE void SelfGate(const float* in, size_t count, float* out) {
  constexpr size_t kBlock = 1024;
  for (size_t at = 0; at < count; at += kBlock) {
    const size_t block = std::min(kBlock, count - at);
    const Polynomial<kCoefficients...> polynomial;
    Map<4>(in + at, block, out + at, [&](VecF32 x) { return x * polynomial(x * x); });
    Gate(in + at, block, out + at);
  }
}

// Replaces the results that are not right by the C library's.
[[gnu::noinline]] VecF32 Mend(VecF32 x, VecF32 results, VecI32 is_right, float (*function)(float)) {
  for (int i = 0; i < kLanes; ++i) {
    if (is_right[i] == 0) results[i] = function(x[i]);
  }
  return results;
}

// sin(x + phase pi) = (-1)^k sin(r), where x = (k - phase) pi + r and |r| <= pi / 2.
[[gnu::noinline]] void Sine(const float* in, size_t count, float phase, float (*exact)(float),
                            float* out) {
  // -pi in four parts. The first three are short, so that their multiples are exact.
  constexpr double kHigh = -0x1.92p1, kMiddle = -0x1.fbp-11, kLow = -0x1.51p-21;
  constexpr float kParts[] = {kHigh, kMiddle, kLow, -std::numbers::pi - kHigh - kMiddle - kLow};
  constexpr float kGreatest = 16384;
  const Polynomial<1.0F, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880, -1.0F / 39916800>
      series;
  Map<1>(in, count, out, [&](VecF32 x) {
    const VecF32 biased = (x * std::numbers::inv_pi_v<float> + phase) + kRoundingBias;
    const VecF32 turns = (biased - kRoundingBias) - phase;
    VecF32 r = x;
    FLATRUN_UNROLL for (const float part : kParts) r = MulAdd(turns, Splat(part), r);
    const auto sines = As<VecF32>(As<VecI32>(r * series(r * r)) ^ As<VecI32>(biased) << 31);
    const VecI32 is_small = __builtin_elementwise_abs(x) < kGreatest;
    return AllLanes(is_small) ? sines : Mend(x, sines, is_small, exact);
  });
}

void Abs(const float* in, size_t count, float* out) {
  Map<4>(in, count, out, [](VecF32 x) { return __builtin_elementwise_abs(x); });
}

void Square(const float* in, size_t count, float* out) {
  Map<4>(in, count, out, [](VecF32 x) { return x * x; });
}

void Sqrt(const float* in, size_t count, float* out) {
  Map<2>(in, count, out, [](VecF32 x) { return __builtin_elementwise_sqrt(x); });
}

void InverseSqrt(const float* in, size_t count, float* out) {
  const VecF32 one = Pinned(1);
  Map<2>(in, count, out, [&](VecF32 x) { return one / __builtin_elementwise_sqrt(x); });
}

void Exp(const float* in, size_t count, float* out) {
  const PowerOfTwo power;
  const VecF32 least = Pinned(-87.3F), greatest = Pinned(88.9F), log2e = Pinned(kLog2E);
  // -ln 2 in two parts. The first is short, so that its multiples are exact.
  constexpr double kHigh = -0x1.63p-1;
  const VecF32 high = Pinned(kHigh), low = Pinned(-std::numbers::ln2 - kHigh);
  Map<2>(in, count, out, [&](VecF32 x) {
    x = Min(Max(x, least), greatest);
    return power.FromParts(x * log2e, [&](VecF32 whole) {
      return MulAdd(whole, low, MulAdd(whole, high, x)) * log2e;
    });
  });
}

// For x = 2^e m with m in [1 / sqrt 2, sqrt 2), it is e ln 2 + 2 atanh((m - 1) / (m + 1)).
void Log(const float* in, size_t count, float* out) {
  const Polynomial<2.0F, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9> series;
  const VecF32 one = Pinned(1), ln2 = Pinned(std::numbers::ln2_v<float>);
  const VecF32 least = Pinned(FLT_MIN), greatest = Pinned(FLT_MAX);
  const auto least_m = As<VecI32>(Pinned(std::numbers::sqrt2_v<float> / 2));
  Map<2>(in, count, out, [&](VecF32 x) {
    const VecI32 e = (As<VecI32>(x) - least_m) >> 23;
    const auto m = As<VecF32>(As<VecI32>(x) - (e << 23));
    const VecF32 s = (m - one) / (m + one), logs = MulAdd(ToFloat(e), ln2, s * series(s * s));
    const VecI32 is_normal = (x >= least) & (x <= greatest);
    return AllLanes(is_normal) ? logs : Mend(x, logs, is_normal, logf);
  });
}

void Sin(const float* in, size_t count, float* out) {
  Sine(in, count, 0, [](float x) { return static_cast<float>(std::sin(double{x})); }, out);
}

void Cos(const float* in, size_t count, float* out) {
  Sine(in, count, 0.5F, [](float x) { return static_cast<float>(std::cos(double{x})); }, out);
}

void Silu(const float* in, size_t count, float* out) {
  const Sigmoid<-kLog2E> sigmoid;
  Map<4>(in, count, out, [&](VecF32 x) { return x * sigmoid(x); });
}

void Logistic(const float* in, size_t count, float* out) {
  Map<2>(in, count, out, Sigmoid<-kLog2E>());
}

// x P(x^2) is the minimax fit of log2(1 / Phi(x) - 1) that leaves x Phi(x) within 7e-8, and it
// falls all the way to infinity.
void Gelu(const float* in, size_t count, float* out) {
  SelfGate<-2.3022072F, -0.104838601F, 9.56081179e-5F, 1.59384528e-4F, -1.14517014e-5F,
           3.84995627e-7F, -5.20869347e-9F>(in, count, out);
}

constexpr UnaryLoop kUnaryLoops[] = {
    {Function::kAbs, Abs, 4},
    {Function::kNegate, Negate, 4},
    {Function::kSquare, Square, 4},
    {Function::kSqrt, Sqrt, 12},
    {Function::kRsqrt, InverseSqrt, 20},
    {Function::kExp, Exp, 24},
    {Function::kLog, Log, 30},
    {Function::kSin, Sin, 24},
    {Function::kCos, Cos, 24},
    {Function::kLogistic, Logistic, 24},
    {Function::kSilu, Silu, 24},
    {Function::kGelu, Gelu, 32},
    {Function::kTanh, Tanh, 48},
    {Function::kElu, Elu, 48},
};

}  // namespace

const UnaryLoop* LoopFor(Function function) {
  const auto* loop = std::ranges::find(kUnaryLoops, function, &UnaryLoop::function);
  return loop == std::end(kUnaryLoops) ? nullptr : loop;
}

void Negate(const float* in, size_t count, float* out) {
  Map<4>(in, count, out, [](VecF32 x) { return -x; });
}

void LeakyRelu(const float* in, size_t count, float alpha, float* out) {
  const VecF32 zero = Pinned(0);
  Map<4>(in, count, out, [&](VecF32 x) { return x < zero ? x * alpha : x; });
}

// x (1 + tanh(u)) / 2 = x / (1 + e^(-2u)), for u = sqrt(2 / pi) (x + 0.044715 x^3).
void TanhGelu(const float* in, size_t count, float* out) {
  constexpr float kLinear = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi * kLog2E;
  SelfGate<kLinear, kLinear * 0.044715F>(in, count, out);
}

}  // namespace flatrun::simd::FLATRUN_ISA
