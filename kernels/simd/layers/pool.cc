// MAX_POOL_2D and AVERAGE_POOL_2D.

#include <algorithm>
#include <cmath>

#include "kernels/ops/layers/geometry.h"
#include "kernels/simd/layers/recode.h"
#include "kernels/simd/layers/reduce.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

// A row is a line of pixels.
class PoolLayer final : public Layer {
 public:
  PoolLayer(int value, const Sliding& sliding, size_t pixel_bytes, Fold::Op op)
      : down_(sliding.rows()), across_(sliding.columns()) {
    rows = sliding.batch * down_.output;
    row_bytes = across_.output * pixel_bytes;
    fold_ = {.op = op,
             .run_bytes = pixel_bytes,
             .place_step = std::min(across_.stride, across_.input) * pixel_bytes,
             .tap_step = pixel_bytes,
             .tap_row_step = across_.input * pixel_bytes};
    inputs = {{value, fold_.tap_row_step}};
    cost = 0.25 * rows * static_cast<double>(row_bytes) * std::min(down_.taps, down_.input) *
           std::min(across_.taps, across_.input);
    const int last_start = across_.input - across_.taps + across_.before;
    inside_end_ = last_start < 0 ? 0 : std::min(last_start / across_.stride + 1, across_.output);
  }

  Range InputRows(int /*input*/, Range output_rows) const override {
    return {Taps(output_rows.begin).begin, Taps(output_rows.end - 1).end};
  }

  void Run(const Job& job) const override {
    Fold fold = fold_;
    for (int row = job.rows.begin; row < job.rows.end; ++row) {
      const Range lines = Taps(row);
      fold.tap_rows = lines.size();
      // The places whose windows are whole go in one call.
      for (int x = 0, places = 0; x < across_.output; x += places) {
        const Range taps = Inside(across_, x);
        places = taps.size() == across_.taps ? inside_end_ - x : 1;
        fold.taps = taps.size();
        fold.divisor = static_cast<float>(taps.size() * lines.size());
        CurrentTarget().FoldPlaces(
            fold, job.input(0, lines.begin * fold.tap_row_step + taps.begin * fold.tap_step),
            places, job.output(row * row_bytes + x * fold.run_bytes));
      }
    }
  }

 private:
  static Range Inside(const Window& window, int o) {
    return {std::max(window.Start(o), 0), std::min(window.Start(o) + window.taps, window.input)};
  }

  Range Taps(int row) const {
    const Range lines = Inside(down_, row % down_.output);
    const int image = row / down_.output * down_.input;
    return {image + lines.begin, image + lines.end};
  }

  Window down_, across_;
  Fold fold_;
  int inside_end_;
};

void LowerMaxPool(const OpContext& op, Lowering& lowering) {
  const auto [sliding, activation] = *op.description().As<PoolGeometry>();
  auto [value, coding] = lowering.Find(op.input(0));
  const Fold::Op max = coding.type == Type::kFloat32 ? Fold::kMaxFloat
                       : coding.type == Type::kInt16 ? Fold::kMaxInt16
                       : coding.type == Type::kInt8  ? Fold::kMaxInt8
                                                     : Fold::kMaxUInt8;
  value = lowering.Add<PoolLayer>(value, sliding, op.input(0).dim(3) * coding.element_size(), max);
  if (std::isinf(activation.min)) {
    lowering.Define(op.output(0), {value, coding});
  } else {
    lowering.DefineFrom(op.output(0), {value, coding}, activation);
  }
}

void LowerAveragePool(const OpContext& op, Lowering& lowering) {
  const auto [sliding, activation] = *op.description().As<PoolGeometry>();
  const Tensor& input = op.input(0);
  const auto spans_all = [](const Window& window) {
    return window.output == 1 && window.taps - window.before >= window.input;
  };
  const int pixels = input.dim(1) * input.dim(2), channels = input.dim(3);
  int value = lowering.Read(input);
  if (spans_all(sliding.rows()) && spans_all(sliding.columns())) {
    value = AddReduction(lowering, value, {sliding.batch, pixels, channels}, Fold::kSum, pixels);
  } else {
    value = lowering.Add<PoolLayer>(value, sliding, channels * sizeof(float), Fold::kSum);
  }
  lowering.DefineFromReals(op.output(0), value, activation);
}

}  // namespace

const Rule kMaxPoolRule = {DeclineRescaled, LowerMaxPool, nullptr, /*keeps_coding=*/true};
const Rule kAveragePoolRule = {DeclineRescaled, LowerAveragePool};

}  // namespace flatrun::simd
