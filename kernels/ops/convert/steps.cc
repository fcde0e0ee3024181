// Step functions: FAKE_QUANT gives the nearest level, and BUCKETIZE the number of the step.

#include <algorithm>
#include <cmath>

#include "core/graph/options.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/domain.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

struct FakeQuant {
  static constexpr Signature kSignature = {{{{"input", Type::kFloat32}}}};
  float step, lowest, highest;

  Status Prepare(OpContext& op) {
    const auto& options = op.options<schema::FakeQuantOptions>();
    const int bits = options.num_bits();
    if (bits < 2 || bits > 16) return Invalid("num_bits {} is not in [2, 16]", bits);
    const float steps = (1 << bits) - (options.narrow_range() ? 2 : 1);
    step = (options.max() - options.min()) / steps;
    if (!(step > 0) || std::isinf(step)) {
      return Invalid("[{}, {}] is no range", options.min(), options.max());
    }
    // The range is moved so that 0 is one of its levels.
    const float steps_below_zero = std::round(std::clamp(-options.min() / step, 0.0F, steps));
    lowest = -steps_below_zero * step;
    highest = (steps - steps_below_zero) * step;
    return op.SetOutput(0, Type::kFloat32, op.input(0).shape());
  }

  Status Run(OpContext& op) const {
    const float* in = op.input(0).data<float>();
    float* out = op.output(0).data<float>();
    const float inverse = 1 / step;
    return ForEachBlock(op, op.input(0).count(), [&](int first, int count) {
      for (int i = first; i < first + count; ++i) {
        out[i] =
            std::round((std::clamp(in[i], lowest, highest) - lowest) * inverse) * step + lowest;
      }
    });
  }
};

struct Bucketize {
  static constexpr Signature kSignature = {{{{"input", {kFloatTypes, kIndexTypes}}}}};
  std::span<const float> boundaries;

  Status Prepare(OpContext& op) {
    boundaries = AsSpan(op.options<schema::BucketizeOptions>().boundaries());
    if (!std::ranges::is_sorted(boundaries)) return Invalid("its boundaries are not sorted");
    return op.SetOutput(0, Type::kInt32, op.input(0).shape());
  }

  Status Run(OpContext& op) const {
    int32_t* out = op.output(0).data<int32_t>();
    std::array<double, kBlockSize> values;
    return ForEachBlock(op, op.input(0).count(), [&](int first, int count) {
      Widen(Domain::kDouble, op.input(0), first, count, &values);
      for (const double value : std::span(values.data(), count)) {
        *out++ = std::upper_bound(boundaries.begin(), boundaries.end(), value) - boundaries.begin();
      }
    });
  }
};

}  // namespace

FLATRUN_OP(FAKE_QUANT, FakeQuant{});
FLATRUN_OP(BUCKETIZE, Bucketize{});

}  // namespace flatrun
