// Draws from a distribution. Each node has its own stream, which goes on from run to run.

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/graph/options.h"
#include "core/runtime/run_control.h"
#include "core/runtime/state.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/op.h"
#include "kernels/ops/random/counter_ciphers.h"

namespace flatrun {
namespace {

class RandomStream {
 public:
  // Does nothing once it has started. Two seeds of 0 ask for a stream that never repeats.
  void Start(const OpContext& op) {
    if (counter_ > 0) return;
    const auto& options = op.options<schema::RandomOptions>();
    key_ = options.seed();
    stream_ = options.seed2();
    if (key_ != 0 || stream_ != 0) return;
    static std::atomic<uint32_t> unseeded_streams;
    key_ = std::bit_cast<uint64_t>(NowMs());
    stream_ = ++unseeded_streams;
  }

  // In [0, 1), in steps of 2^-bits.
  double Uniform(int bits = 32) {
    if (used_ == 0) words_ = Philox(key_, counter_++, stream_);
    const uint32_t word = words_[used_];
    used_ = (used_ + 1) % words_.size();
    return (word << (32 - bits)) * 0x1p-32;
  }

  // By the Box-Muller transform.
  double Normal() {
    const float radius = std::sqrt(-2 * std::log(static_cast<float>(1 - Uniform())));
    return radius * std::sin(2 * std::numbers::pi * Uniform());
  }

 private:
  uint64_t key_ = 0, stream_ = 0, counter_ = 0;
  std::array<uint32_t, 4> words_{};
  size_t used_ = 0;
};

// What the kernels share: a stream that a reset restarts, and that an abandoned run leaves as it
// was.
struct Drawing {
  RandomStream random, before_run;
  uint64_t run_number = 0;

  void Start(const OpContext& op) {
    if (run_number != op.state().run_number()) before_run = random;
    run_number = op.state().run_number();
    random.Start(op);
  }
  void Reset() { *this = {}; }
  void Undo(const OpContext& op) {
    if (run_number == op.state().run_number()) random = before_run;
  }
};

struct RandomFill : Drawing {
  static constexpr Signature kSignature = {.inputs = {{{"shape", kIndexTypes, kReadInPrepare}}},
                                           .traits = kStateful};
  bool is_normal;

  Status Prepare(OpContext& op) {
    const Tensor& dims = op.input(0);
    FLATRUN_TRY(ExpectRank(dims, 1));
    Shape shape;
    for (int i = 0; i < dims.count(); ++i) shape.Append(dims.IndexAt(i));
    const Type type = op.output(0).type();
    return op.SetOutput(0, kFloatTypes.Has(type) ? type : Type::kFloat32, shape);
  }

  Status Run(OpContext& op) {
    Tensor& output = op.output(0);
    // No finer than the type, or a draw could round up to 1.
    const int bits = output.element_size() > 2 ? 23 : output.type() == Type::kFloat16 ? 10 : 7;
    Start(op);
    return ForEachBlock(op, output.count(), [&](int first, int count) {
      std::array<double, kBlockSize> draws;
      for (int i = 0; i < count; ++i) draws[i] = is_normal ? random.Normal() : random.Uniform(bits);
      WriteElements(output, first, std::span(draws.data(), count));
    });
  }
};

// Class c of a row is drawn in proportion to exp(logits[c]), and never if that logit is not finite.
struct Multinomial : Drawing {
  static constexpr Signature kSignature = {
      .inputs = {{{"logits", kFloatTypes}, {"num_samples", kIndexTypes, kReadInPrepare}}},
      .traits = kStateful};

  Status Prepare(OpContext& op) {
    const auto [logits, samples] = op.inputs<2>();
    FLATRUN_TRY(ExpectRank(logits, 2));
    if (logits.dim(1) == 0) return Invalid("logits {} has no classes", logits);
    if (samples.count() != 1) return Invalid("num_samples {} must hold one value", samples);
    op.RequestScratch(uint64_t{sizeof(double)} * std::min(logits.dim(1), logits.count()));
    const Type type = op.output(0).type() == Type::kInt32 ? Type::kInt32 : Type::kInt64;
    return op.SetOutput(0, type, {logits.dim(0), samples.IndexAt(0)});
  }

  Status Run(OpContext& op) {
    const Tensor& logits = op.input(0);
    Tensor& output = op.output(0);
    const int classes = logits.dim(1), samples = output.dim(1);
    Start(op);
    Pacer pacer(op);
    for (int row = 0; row * samples < output.count(); ++row) {
      const std::span totals(op.scratch<double>(), classes);
      ReadElements(logits, row * classes, totals);
      double peak = -INFINITY, total = 0;
      for (const double x : totals) peak = std::isfinite(x) ? std::max(peak, x) : peak;
      for (double& x : totals) x = total += std::isfinite(x) ? std::exp(x - peak) : 0;
      if (total == 0) return Invalid("row {} of logits {} has no finite value", row, logits);
      FLATRUN_TRY(pacer.Spend(classes));
      for (int i = 0; i < samples; ++i) {
        const int64_t drawn =
            std::ranges::upper_bound(totals, random.Uniform() * total) - totals.begin();
        WriteElements(output, row * samples + i, std::span(&drawn, 1));
        FLATRUN_TRY(pacer.Spend(1));
      }
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(RANDOM_UNIFORM, RandomFill{});
FLATRUN_OP(RANDOM_STANDARD_NORMAL, RandomFill{{}, /*is_normal=*/true});
FLATRUN_OP(MULTINOMIAL, Multinomial{});

}  // namespace flatrun
