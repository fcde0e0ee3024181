// Layer norm and RMS norm.
#include "core/optimize/operators.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/target.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {
namespace {

class NormLayer final : public Layer {
 public:
  NormLayer(const Norm& norm, Lowering& lowering) : norm_(norm) {
    rows = norm.rows;
    row_bytes = norm.width * sizeof(float);
    cost = (4.0 * norm.width + 80) * rows;
    inputs = {{lowering.Read(lowering.input(0)), row_bytes}};
    for (int i = 0; i < 2; ++i) {
      if (lowering.operation().inputs[1 + i] == kAbsent) continue;
      parameters_[i] = static_cast<int>(inputs.size());
      inputs.push_back({lowering.Read(lowering.input(1 + i))});
    }
  }

  void Run(const Job& job) const override {
    const size_t offset = job.rows.begin * row_bytes;
    const auto parameter = [&](int i) {
      return parameters_[i] == kAbsent ? nullptr : job.input<float>(parameters_[i]);
    };
    CurrentTarget().Normalize(norm_, job.input<float>(0, offset), job.rows.size(), parameter(0),
                              parameter(1), job.output<float>(offset));
  }

 private:
  Norm norm_;
  int parameters_[2] = {kAbsent, kAbsent};  // Which inputs are the gains and the offsets.
};

void LowerNorm(const OpContext& /*op*/, Lowering& lowering) {
  const int value = lowering.Add<NormLayer>(*lowering.operation().As<Norm>(), lowering);
  lowering.Define(lowering.output(), {value, kReal});
}

}  // namespace

const Rule kNormRule = {.lower = LowerNorm};

}  // namespace flatrun::simd
