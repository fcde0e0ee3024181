// Each filter remembers its latest few values of feature_weights[filter] . x, and weighs them by
// time_weights[filter]. A unit is the sum of `rank` filters.

#include <algorithm>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/op.h"
#include "kernels/ops/recurrent/gate_math.h"
#include "kernels/ops/recurrent/recurrence.h"
#include "kernels/ops/recurrent/vectors.h"

namespace flatrun {
namespace {

enum Slot : uint8_t { kInput, kFeatureWeights, kTimeWeights, kBias, kState };

class SvdfCell final : public Cell {
 public:
  Status Prepare(const OpContext& op, const Sizes& sizes) override {
    const auto& options = op.options<schema::SVDFOptions>();
    const Tensor& time_weights = op.input(kTimeWeights);
    FLATRUN_TRY_ASSIGN(activation_, Activation::Of(options.fused_activation_function()));
    FLATRUN_TRY(ExpectRank(time_weights, 2));
    FLATRUN_TRY(ExpectScale(time_weights));
    filters_ = time_weights.dim(0);
    memory_ = time_weights.dim(1);
    if (options.rank() < 1 || filters_ % options.rank() != 0 || memory_ == 0) {
      return Invalid("rank {} does not fit time weights {}", options.rank(), time_weights);
    }
    outputs = filters_ / options.rank();
    scratch_count = int64_t{2} * time_weights.count() + filters_;
    FLATRUN_TRY(ExpectMatrix(op, kFeatureWeights, "feature weights", filters_, sizes.inputs));
    if (op.optional_input(kBias) != nullptr) {
      FLATRUN_TRY(ExpectBias(op, kBias, "bias", outputs));
    }
    return ExpectState(op, kState, "state", sizes.batch, time_weights.count());
  }

  const float* Step(const OpContext& op, int entry, const float* input, const float*,
                    float* scratch) const override {
    const size_t size = filters_ * memory_;
    const std::span features(scratch + 2 * size, filters_);
    CopyOrZero(op, nullptr, features);
    AddProduct(op.input(kFeatureWeights), input, features.data());
    StateRow state(op, kState, entry, {scratch, size});
    float* history = state.values.data();
    std::copy(history + 1, history + size, history);
    for (int i = 0; i < filters_; ++i) history[(i + 1) * memory_ - 1] = features[i];
    state.Store();

    const float* weights = ReadRow(op, op.input(kTimeWeights), 0, {scratch + size, size});
    const std::span sums = features.first(outputs);
    CopyOrZero(op, op.optional_input(kBias), sums);
    for (int unit = 0, span = size / outputs; unit < outputs; ++unit) {
      AddMatrixTimesVector(weights + unit * span, 1, span, history + unit * span, &sums[unit]);
    }
    Activate(activation_, sums);
    return sums.data();
  }

 private:
  int filters_ = 0, memory_ = 0;
  Activation activation_;
};

struct Svdf {
  static constexpr Signature kSignature = {{{{"input", {Type::kFloat32, Type::kInt8}},
                                             {"feature_weights", kMatrixTypes},
                                             {"time_weights", {kMatrixTypes, Type::kInt16}},
                                             {"bias", {Type::kFloat32, Type::kInt32}, kOptional},
                                             {"state", kSignalTypes}}}};
  Recurrence recurrence;
  SvdfCell cell;

  Status Prepare(OpContext& op) { return recurrence.Prepare(op, {&cell}); }
  Status Run(OpContext& op) { return recurrence.Run(op, {&cell}); }
};

}  // namespace

FLATRUN_OP(SVDF, Svdf{});

}  // namespace flatrun
