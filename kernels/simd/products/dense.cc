#include "kernels/simd/products/dense.h"

#include "kernels/simd/plan/rule.h"
#include "kernels/simd/products/dynamic_range.h"
#include "kernels/simd/products/sparse.h"

namespace flatrun::simd {
namespace {

class DenseLayer final : public Layer {
 public:
  DenseLayer(const OpContext& op, const MatrixSpec& spec, int unit, const Epilogue& epilogue,
             Lowering& lowering)
      : unit_(unit), product_(op, spec, static_cast<int>(spec.rows), epilogue, lowering) {
    const auto count = static_cast<int>(spec.rows);
    const Arithmetic arithmetic = product_.arithmetic();
    has_row_terms_ = spec.input->type() == Type::kFloat32 && arithmetic != Arithmetic::kFloat;
    int value = 0;
    if (has_row_terms_) {
      const Levels levels = InputLevels(arithmetic, spec.shape.segment_length);
      value = AddQuantizedRows(lowering, lowering.Read(*spec.input), count,
                               spec.shape.segment_length, levels);
      args_.a_stride = QuantizedRowBytes(spec.shape.segment_length, levels.is_int16);
      args_.row_terms_stride = args_.a_stride;
    } else {
      value = lowering.Read(*spec.input, InputCoding(*spec.input, arithmetic));
      args_.a_stride = spec.shape.segment_length * product_.element_size();
    }
    args_.segments = kOneSegment;
    args_.finish = epilogue.finish;
    args_.out_stride = size_t{1} * spec.shape.columns * epilogue.finish.element_size();
    args_.residual.columns = epilogue.residual_columns;

    rows = count / unit;
    row_bytes = unit * args_.out_stride;
    output_bytes = uint64_t{1} * count * spec.shape.columns * epilogue.finish.element_size();
    inputs = {{value, unit * args_.a_stride}};
    epilogue.AddResidualInput(*this, unit);
    grain = DivideUp(kGemmGrain, unit);
    scratch_bytes = product_.scratch_bytes(count);
    product_.Describe(*this, count);
  }

  void Run(const Job& job) const override {
    GemmArgs args = BoundToRows(args_, *this, job);
    if (has_row_terms_) args.row_terms = args.a + args.a_stride - sizeof(RowTerms);
    product_.Multiply(args, job.rows.size() * unit_, job, job.scratch);
  }

 private:
  int unit_;
  Product product_;
  bool has_row_terms_;
  GemmArgs args_;
};

}  // namespace

int AddDense(const OpContext& op, const MatrixSpec& spec, int unit, const Epilogue& epilogue,
             Lowering& lowering) {
  if (const std::optional<int> value = AddSparse(op, spec, unit, epilogue, lowering)) return *value;
  return lowering.Add<DenseLayer>(op, spec, unit, epilogue, lowering);
}

const char* DeclineDepth(const OpContext& op, int depth) {
  const bool drifts = depth > 1 << 16 && op.output(0).type() == Type::kFloat32;
  return drifts ? "its sums are too long for float32" : nullptr;
}

const char* DeclineWeights(const OpContext& op, const Subgraph& subgraph, int weights, int bias) {
  if (!IsConstant(op, subgraph, weights)) return "its weights are not constant";
  if (op.optional_input(bias) != nullptr && !IsConstant(op, subgraph, bias)) {
    return "its bias is not constant";
  }
  return DeclineDepth(op, op.input(weights).count() / op.output(0).dims().back());
}

}  // namespace flatrun::simd
