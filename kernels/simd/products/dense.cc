#include "kernels/simd/products/dense.h"

#include <cstring>

#include "kernels/simd/micro/pack.h"
#include "kernels/simd/plan/rule.h"
#include "kernels/simd/products/dynamic_range.h"
#include "kernels/simd/products/sparse.h"

namespace flatrun::simd {
namespace {

// Quantises each row by its own range, and puts its RowTerms after it.
class QuantizeRowsLayer final : public Layer {
 public:
  QuantizeRowsLayer(int value, int count, int length, Arithmetic arithmetic)
      : length_(length), quantizer_(arithmetic, length) {
    rows = count;
    row_bytes = RowBytes(length, arithmetic);
    inputs = {{value, length * sizeof(float)}};
    cost = 3.0 * count * length;
  }

  static size_t RowBytes(int length, Arithmetic arithmetic) {
    return size_t{4} * DivideUp(length, ElementsPerStep(arithmetic)) + sizeof(RowTerms);
  }

  void Run(const Job& job) const override {
    for (int row = job.rows.begin; row < job.rows.end; ++row) {
      const std::byte* in = job.input(0, row * inputs[0].row_bytes);
      std::byte* out = job.output(row * row_bytes);
      const RowTerms terms =
          quantizer_.Choose(FindMinMax(reinterpret_cast<const float*>(in), length_));
      Recode(in, kReal, length_, quantizer_.FinishFor(terms), out);
      std::memcpy(out + row_bytes - sizeof terms, &terms, sizeof terms);
    }
  }

 private:
  int length_;
  DynamicQuantizer quantizer_;
};

class DenseLayer final : public Layer {
 public:
  DenseLayer(const OpContext& op, const MatrixSpec& spec, int unit, const Epilogue& epilogue,
             Lowering& lowering)
      : unit_(unit),
        product_(op, spec, spec.input->count() / spec.segment_length, epilogue, lowering) {
    const int count = spec.input->count() / spec.segment_length;
    const Arithmetic arithmetic = product_.arithmetic();
    has_row_terms_ = spec.input->type() == Type::kFloat32 && arithmetic != Arithmetic::kFloat;
    int value = 0;
    if (has_row_terms_) {
      value = lowering.Add<QuantizeRowsLayer>(lowering.Read(*spec.input), count,
                                              spec.segment_length, arithmetic);
      args_.a_stride = QuantizeRowsLayer::RowBytes(spec.segment_length, arithmetic);
      args_.row_terms_stride = args_.a_stride;
    } else {
      value = lowering.Read(*spec.input, InputCoding(*spec.input, arithmetic));
      args_.a_stride = spec.segment_length * product_.element_size();
    }
    args_.segments = kOneSegment;
    args_.finish = epilogue.finish;
    args_.out_stride = size_t{1} * spec.columns * epilogue.finish.element_size();
    args_.residual.columns = epilogue.residual_columns;

    rows = count / unit;
    row_bytes = unit * args_.out_stride;
    output_bytes = uint64_t{1} * count * spec.columns * epilogue.finish.element_size();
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
