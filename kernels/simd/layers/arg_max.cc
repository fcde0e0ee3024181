// ARG_MAX along the last axis, which is how a segmentation model ends.

#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/rowwise.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {
namespace {

class ArgMaxLayer final : public Layer {
 public:
  ArgMaxLayer(int value, const Tensor& input, const Tensor& output) : width_(input.dims().back()) {
    rows = output.count();
    row_bytes = output.element_size();
    inputs = {{value, width_ * sizeof(float)}};
    cost = 1.5 * input.count() + 40.0 * rows;
  }

  void Run(const Job& job) const override {
    ArgMax(job.input<float>(0, job.rows.begin * inputs[0].row_bytes), job.rows.size(), width_,
           row_bytes, job.output(job.rows.begin * row_bytes));
  }

 private:
  size_t width_;
};

const char* DeclineArgMax(const OpContext& op, const Subgraph& /*subgraph*/) {
  const Tensor &input = op.input(0), &output = op.output(0);
  if (!HasCoding(input) || output.type() == Type::kInt16 || output.is_quantized()) {
    return "its types are not tuned";
  }
  const int64_t axis = op.input(1).IndexAt(0);
  return input.rank() > 0 && (axis == -1 || axis == input.rank() - 1)
             ? nullptr
             : "only the last axis is tuned";
}

void LowerArgMax(const OpContext& op, Lowering& lowering) {
  const Tensor &input = op.input(0), &output = op.output(0);
  lowering.Define(
      output, {lowering.Add<ArgMaxLayer>(lowering.Read(input), input, output), OwnCoding(output)});
}

}  // namespace

const Rule kArgMaxRule = {DeclineArgMax, LowerArgMax};

}  // namespace flatrun::simd
