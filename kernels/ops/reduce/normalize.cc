// Operators that rescale each row, along the last axis, by something that the row sums to.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/graph/options.h"
#include "kernels/ops/common/activation.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/domain.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr Signature kRowSignature = {{{{"input", kFloatDomainTypes}}}};

// Short rows are widened several at a time.
int BatchSize(const Tensor& input) {
  const int width = input.dims().back();
  return input.count() == 0 ? 0 : std::max(kBlockSize / width, 1) * width;
}

Status PrepareRows(OpContext& op, int batches_of_scratch = 1) {
  const Tensor &input = op.input(0), &output = op.output(0);
  if (input.rank() == 0) return Invalid("{} has no axis", input);
  // A quantised result may have another width, as int16 probabilities of int8 logits do.
  if (!IsScaled(input) || !IsScaled(output)) FLATRUN_TRY(ExpectAlike(input, output));
  FLATRUN_TRY(ExpectPerTensor(input));
  FLATRUN_TRY(ExpectPerTensor(output));
  if (DomainOf(input) != Domain::kFloat) return Invalid("{} has no scale", input);
  op.RequestScratch(uint64_t{sizeof(float)} * batches_of_scratch * BatchSize(input));
  return op.SetOutput(0, output.type(), input.shape());
}

Status MapRows(OpContext& op, FunctionRef<Status(std::span<float> row)> map) {
  const Tensor& input = op.input(0);
  const int width = input.dims().back();
  float* batch = op.scratch<float>();
  Pacer pacer(op);
  for (int first = 0, count = BatchSize(input); first < input.count(); first += count) {
    count = std::min(count, input.count() - first);
    Widen(Domain::kFloat, input, first, count, batch);
    for (int row = 0; row < count; row += width) FLATRUN_TRY(map(std::span(batch + row, width)));
    Narrow(Domain::kFloat, op.output(0), first, count, batch);
    FLATRUN_TRY(pacer.Spend(count));
  }
  return Ok();
}

[[gnu::flatten]] double SumOfSquares(std::span<const float> values) {
  double sum = 0;
  for (const double x : values) sum += x * x;
  return sum;
}

struct SoftmaxOp {
  static constexpr Signature kSignature = kRowSignature;
  Softmax softmax;

  Description description() const { return &softmax; }

  Status Prepare(OpContext& op) {
    if (!softmax.takes_log) softmax.beta = op.options<schema::SoftmaxOptions>().beta();
    return PrepareRows(op);
  }

  Status Run(OpContext& op) const {
    const auto [takes_log, beta] = softmax;
    return MapRows(op, [&](std::span<float> row) __attribute__((flatten)) {
      // Taken from every element, so that no exponent is positive.
      float peak = row[0];
      for (const float x : row) peak = (beta < 0 ? x < peak : x > peak) ? x : peak;
      double sum = 0;
      for (float& x : row) {
        const float exponent = (x - peak) * beta, power = std::exp(exponent);
        sum += power;
        x = takes_log ? exponent : power;
      }
      const auto total = static_cast<float>(sum);
      const float by = takes_log ? std::log(total) : 1 / total;
      for (float& x : row) x = takes_log ? x - by : x * by;
      return Ok();
    });
  }
};

// x / max(|x|, 1e-6).
struct L2Normalization {
  static constexpr Signature kSignature = kRowSignature;
  Activation activation;

  Description description() const { return &activation; }

  Status Prepare(OpContext& op) {
    const auto& options = op.options<schema::L2NormOptions>();
    FLATRUN_TRY_ASSIGN(activation, Activation::Of(options.fused_activation_function()));
    return PrepareRows(op);
  }

  Status Run(OpContext& op) const {
    return MapRows(op, [&](std::span<float> row) {
      const auto length = static_cast<float>(std::max(std::sqrt(SumOfSquares(row)), 1e-6));
      for (float& x : row) x /= length;
      activation.Apply(row);
      return Ok();
    });
  }
};

// x ^ -beta. The usual exponents need only square roots.
Lanes<float> InversePower(Lanes<float> x, float beta) {
  if (beta == 1) return 1 / x;
  if (beta == 0.5F || beta == 0.75F) {
    const Lanes<float> root = __builtin_elementwise_sqrt(x);
    return 1 / (beta == 0.5F ? root : root * __builtin_elementwise_sqrt(root));
  }
  const auto power = [&](int lane) { return std::pow(x[lane], -beta); };
  return Lanes<float>{power(0), power(1), power(2), power(3)};
}

// x / (bias + alpha * (the sum of the squares within `radius` of it)) ^ beta.
struct LocalResponseNormalization {
  static constexpr Signature kSignature = kRowSignature;

  Status Prepare(OpContext& op) {
    const int radius = op.options<schema::LocalResponseNormalizationOptions>().radius();
    return radius < 0 ? Invalid("radius {} is negative", radius) : PrepareRows(op, 6);
  }

  // With `radius` zeros on each side of a row's squares, its windows are the columns of a matrix
  // whose rows start one element apart. After the batch, scratch has under three rows' worth for
  // those, and under two for a window of alphas.
  Status Run(OpContext& op) const {
    if (op.input(0).count() == 0) return Ok();
    const auto& options = op.options<schema::LocalResponseNormalizationOptions>();
    const int width = op.input(0).dims().back(), radius = std::min(options.radius(), width - 1);
    const int window = 2 * radius + 1;
    const float bias = options.bias(), beta = options.beta();
    float* squares = op.scratch<float>() + BatchSize(op.input(0));
    float* alphas = std::fill_n(squares, width + 2 * radius, 0.F);
    std::fill_n(alphas, window, options.alpha());
    Pacer pacer(op);
    return MapRows(op, [&](std::span<float> row) __attribute__((flatten)) {
      MapLanes(row.data(), squares + radius, width, [](Lanes<float> x) { return x * x; });
      for (int first = 0; first < width; first += kBlockSize) {
        const int count = std::min(kBlockSize, width - first);
        std::array<float, kBlockSize> sums;
        std::memset(sums.data(), 0, count * sizeof(float));
        AddVectorTimesMatrix(alphas, squares + first, window, count, 1, sums.data());
        for (int i = 0; i < count; i += kLanes) {
          const Lanes<float> factors = InversePower(bias + LoadLanes(&sums[i], count - i), beta);
          float* at = &row[first + i];
          StoreLanes<float>(at, LoadLanes(at, count - i) * factors, count - i);
        }
        FLATRUN_TRY(pacer.Spend(int64_t{window} * count));
      }
      return Ok();
    });
  }
};

}  // namespace

FLATRUN_OP(SOFTMAX, SoftmaxOp{});
FLATRUN_OP(LOG_SOFTMAX, SoftmaxOp{{.takes_log = true}});
FLATRUN_OP(L2_NORMALIZATION, L2Normalization{});
FLATRUN_OP(LOCAL_RESPONSE_NORMALIZATION, LocalResponseNormalization{});

}  // namespace flatrun
