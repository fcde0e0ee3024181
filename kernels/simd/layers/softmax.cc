#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/target.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {
namespace {

class SoftmaxLayer final : public Layer {
 public:
  SoftmaxLayer(int value, const Tensor& input, Softmax softmax) : softmax_(softmax) {
    rows = input.count() / input.dims().back();
    row_bytes = input.dims().back() * sizeof(float);
    inputs = {{value, row_bytes}};
    cost = 7.0 * input.count() + 60.0 * rows;
  }

  void Run(const Job& job) const override {
    const size_t offset = job.rows.begin * row_bytes;
    const auto* in = job.input<float>(0, offset);
    auto* out = job.output<float>(offset);
    const size_t width = row_bytes / sizeof(float);
    if (softmax_.takes_log) return CurrentTarget().LogSoftmaxRows(in, job.rows.size(), width, out);
    CurrentTarget().SoftmaxRows(in, job.rows.size(), width, softmax_.beta, out);
  }

 private:
  Softmax softmax_;
};

Softmax SoftmaxOf(const OpContext& op) { return *op.description().As<Softmax>(); }

const char* DeclineSoftmax(const OpContext& op, const Subgraph& /*subgraph*/) {
  // The kernel multiplies beta by log2(e), which must not overflow.
  const float beta = SoftmaxOf(op).beta;
  const bool fits = beta >= 0 && beta < 1e38F;
  return fits ? DeclineTypes(op, 1) : "its beta is negative or huge";
}

void LowerSoftmax(const OpContext& op, Lowering& lowering) {
  const Tensor& input = op.input(0);
  lowering.DefineFromReals(op.output(0),
                           lowering.Add<SoftmaxLayer>(lowering.Read(input), input, SoftmaxOf(op)));
}

}  // namespace

const Rule kSoftmaxRule = {DeclineSoftmax, LowerSoftmax};

}  // namespace flatrun::simd
