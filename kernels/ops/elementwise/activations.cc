// Activation functions that stand as operators of their own.

#include <cmath>
#include <numbers>

#include "core/graph/options.h"
#include "kernels/ops/elementwise/unary.h"

namespace flatrun {
namespace {

template <int kMin, int kMax>
constexpr auto kClamped = [](Lanes<float> x) {
  return x < kMin ? kMin : x > kMax ? kMax : x;
};
constexpr auto kPositivePart = [](auto x) { return x < 0 ? 0 : x; };
constexpr auto kHardSwished = [](Lanes<float> x) { return x * kClamped<0, 6>(x + 3) / 6; };

float Logistic(float x) { return 1 / (1 + std::exp(-x)); }
float Elu(float x) { return x < 0 ? std::expm1(x) : x; }

// x * P(X < x) for a standard normal X. The approximation is 0.5 x (1 + tanh(u)) = x logistic(2 u).
void Gelu(void* values, int count, float approximate) {
  constexpr float kTwiceRootOfTwoOverPi = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  for (float& x : std::span(static_cast<float*>(values), count)) {
    x *= approximate != 0 ? Logistic(kTwiceRootOfTwoOverPi * (x + 0.044715F * x * x * x))
                          : static_cast<float>(std::erfc(-x / std::numbers::sqrt2) / 2);
  }
}

void LeakyRelu(void* values, int count, float alpha) {
  auto* x = static_cast<float*>(values);
  MapLanes(x, x, count, [alpha](Lanes<float> v) { return v < 0 ? v * alpha : v; });
}

float IsApproximate(const OpContext& op) { return op.options<schema::GeluOptions>().approximate(); }
float Alpha(const OpContext& op) { return op.options<schema::LeakyReluOptions>().alpha(); }

constexpr UnaryRule kRelu = {
    {.floats = EachLanes<kPositivePart>, .integers = Each<int64_t, kPositivePart>},
    {.function = Function::kCopy, .min = 0}};
template <int kMin, int kMax>
constexpr UnaryRule kClamp = {{EachLanes<kClamped<kMin, kMax>>},
                              {.function = Function::kCopy, .min = kMin, .max = kMax}};
constexpr UnaryRule kLeakyRelu = {{LeakyRelu}, {Function::kLeakyRelu}, Alpha};
constexpr UnaryRule kHardSwish = {{EachLanes<kHardSwished>}, {Function::kHardSwish}};
constexpr UnaryRule kElu = {{Each<float, Elu>}, {Function::kElu}};
constexpr UnaryRule kGelu = {{Gelu}, {Function::kGelu}, IsApproximate};
constexpr UnaryRule kLogistic = {{Each<float, Logistic>}, {Function::kLogistic}};
constexpr UnaryRule kTanh = {{Each<float, tanhf>}, {Function::kTanh}};

}  // namespace

FLATRUN_OP(RELU, Unary{&kRelu});
FLATRUN_OP(RELU6, Unary{&kClamp<0, 6>});
FLATRUN_OP(RELU_0_TO_1, Unary{&kClamp<0, 1>});
FLATRUN_OP(RELU_N1_TO_1, Unary{&kClamp<-1, 1>});
FLATRUN_OP(LEAKY_RELU, Unary{&kLeakyRelu});
FLATRUN_OP(HARD_SWISH, Unary{&kHardSwish});
FLATRUN_OP(ELU, Unary{&kElu});
FLATRUN_OP(GELU, Unary{&kGelu});
FLATRUN_OP(LOGISTIC, Unary{&kLogistic});
FLATRUN_OP(TANH, Unary{&kTanh});

FLATRUN_OP(STABLEHLO_LOGISTIC, Unary{&kLogistic});
FLATRUN_OP(STABLEHLO_TANH, Unary{&kTanh});

}  // namespace flatrun
