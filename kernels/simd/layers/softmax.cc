#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/rowwise.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {
namespace {

class SoftmaxLayer final : public Layer {
 public:
  SoftmaxLayer(int value, const Tensor& input, float beta) : beta_(beta) {
    rows = input.count() / input.dims().back();
    row_bytes = input.dims().back() * sizeof(float);
    inputs = {{value, row_bytes}};
    cost = 7.0 * input.count() + 60.0 * rows;
  }

  void Run(const Job& job) const override {
    const size_t offset = job.rows.begin * row_bytes;
    SoftmaxRows(job.input<float>(0, offset), job.rows.size(), row_bytes / sizeof(float), beta_,
                job.output<float>(offset));
  }

 private:
  float beta_;
};

float BetaOf(const OpContext& op) { return op.description().As<Softmax>()->beta; }

const char* DeclineSoftmax(const OpContext& op, const Subgraph& /*subgraph*/) {
  // The kernel multiplies beta by log2(e), which must not overflow.
  const bool fits = BetaOf(op) >= 0 && BetaOf(op) < 1e38F;
  return fits ? DeclineTypes(op, 1) : "its beta is negative or huge";
}

void LowerSoftmax(const OpContext& op, Lowering& lowering) {
  const Tensor& input = op.input(0);
  lowering.DefineFromReals(op.output(0),
                           lowering.Add<SoftmaxLayer>(lowering.Read(input), input, BetaOf(op)));
}

}  // namespace

const Rule kSoftmaxRule = {DeclineSoftmax, LowerSoftmax};

}  // namespace flatrun::simd
