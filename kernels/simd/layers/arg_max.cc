// ARG_MAX, which is how a segmentation model ends, and ARG_MIN, which searches a codebook.

#include "kernels/ops/reduce/along_axis.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/layers/view.h"
#include "kernels/simd/micro/target.h"
#include "kernels/simd/plan/lowering.h"
#include "schema/codes_generated.h"

namespace flatrun::simd {
namespace {

// Searches each row of `width` floats.
class ArgMaxLayer final : public Layer {
 public:
  ArgMaxLayer(int value, int width, bool negates, const Tensor& output)
      : width_(width), negates_(negates) {
    rows = output.count();
    row_bytes = output.element_size();
    inputs = {{value, width_ * sizeof(float)}};
    cost = (1.5 * width + 40) * rows;
    if (negates) scratch_bytes = uint64_t{sizeof(float)} * width + kSpareBytes;
  }

  void Run(const Job& job) const override {
    const int batch = negates_ ? 1 : job.rows.size();
    for (int row = job.rows.begin; row < job.rows.end; row += batch) {
      const auto* in = job.input<float>(0, row * inputs[0].row_bytes);
      auto* negated = reinterpret_cast<float*>(job.scratch);
      if (negates_) CurrentTarget().Negate(in, width_, negated);
      CurrentTarget().ArgMax(negates_ ? negated : in, batch, width_, row_bytes,
                             job.output(row * row_bytes));
    }
  }

 private:
  size_t width_;
  bool negates_;
};

const char* DeclineArgMax(const OpContext& op, const Subgraph& /*subgraph*/) {
  const Tensor& output = op.output(0);
  const bool fits =
      HasCoding(op.input(0)) && output.type() != Type::kInt16 && !output.is_quantized();
  return fits ? nullptr : "its types are not tuned";
}

void LowerArgMax(const OpContext& op, Lowering& lowering) {
  const Tensor& output = op.output(0);
  const auto [axis, outer, extent, inner] = *op.description().As<AlongAxis>();
  int value = lowering.Read(op.input(0));
  if (inner > 1) {
    value = AddView(lowering, value, View::Transposing(outer, extent, inner), sizeof(float));
  }
  const bool negates = op.node().op == schema::BuiltinOperator_ARG_MIN;
  lowering.Define(output,
                  {lowering.Add<ArgMaxLayer>(value, extent, negates, output), OwnCoding(output)});
}

}  // namespace

const Rule kArgMaxRule = {DeclineArgMax, LowerArgMax};

}  // namespace flatrun::simd
