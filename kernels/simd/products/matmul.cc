// FULLY_CONNECTED and BATCH_MATMUL. A right-hand side that is not constant is packed in each run.

#include <algorithm>
#include <cstring>

#include "kernels/ops/layers/geometry.h"
#include "kernels/ops/layers/parameters.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/products/dense.h"
#include "kernels/simd/products/pack_layer.h"

namespace flatrun::simd {
namespace {

// Which of an operand's matrices goes into output matrix `index`.
int MatrixFor(int index, const Shape& batch, const Shape& operand) {
  int found = 0, stride = 1;
  for (int back = 1; back <= operand.rank(); ++back) {
    const int extent = batch[batch.rank() - back], own = operand[operand.rank() - back];
    if (own > 1) found += index % extent * stride;
    index /= extent;
    stride *= own;
  }
  return found;
}

// The right-hand sides as [matrices, columns, depth].
View ColumnsOf(const MatMul& sizes) {
  const int count = Count(sizes.right_batch);
  return sizes.right_is_transposed ? View::Dense(count * sizes.columns * sizes.depth)
                                   : View::Transposing(count, sizes.depth, sizes.columns);
}

class MatMulLayer final : public Layer {
 public:
  MatMulLayer(const OpContext& op, const MatMul& matrices, const Finish& finish, Lowering& lowering)
      : matrices_(matrices),
        right_(lowering,
               Matrices::Of(lowering, op.input(1), ColumnsOf(matrices), matrices.columns,
                            matrices.depth),
               matrices.rows) {
    // Columns that change from run to run must not each leave their zeros with the model.
    if (const Tensor* bias = op.optional_input(2)) {
      args_.bias = PackBias(lowering, op, op.input(0), op.input(1), bias, matrices.columns);
    } else {
      scratch_bytes = uint64_t{sizeof(float)} * matrices.columns;
    }
    args_.finish = finish;
    args_.out_stride = size_t{1} * matrices.columns * finish.element_size();
    if (matrices.left_is_transposed) {
      // Each step is a segment of its own.
      for (int k = 0; k < matrices.depth; ++k) segments_.push_back(k * matrices.rows * 4);
      args_.segments = segments_;
      args_.steps = 1;
    } else {
      args_.segments = kOneSegment;
      args_.steps = matrices.depth;
    }
    args_.a_stride = args_.steps * sizeof(float);

    rows = Count(matrices.batch) * matrices.rows;
    row_bytes = args_.out_stride;
    const bool by_rows =
        !matrices.left_is_transposed && Count(matrices.left_batch) == Count(matrices.batch);
    inputs = {{lowering.Read(op.input(0)), by_rows ? args_.a_stride : 0}, {right_.value()}};
    cost = right_.panels().cost() * rows;
    grain = std::min(kGemmGrain, matrices.rows);
    max_parts = right_.panels().max_parts();
  }

  void Run(const Job& job) const override {
    const Shape &batch = matrices_.batch, &left = matrices_.left_batch,
                &right = matrices_.right_batch;
    const int height = matrices_.rows, depth = matrices_.depth;
    GemmArgs args = args_;
    if (args.bias == nullptr)
      args.bias = static_cast<float*>(std::memset(job.scratch, 0, scratch_bytes));
    for (int row = job.rows.begin, count = 0; row < job.rows.end; row += count) {
      const int index = row / height, first = row % height;
      count = std::min(height - first, job.rows.end - row);
      args.a = job.input(0, sizeof(float) * MatrixFor(index, batch, left) * height * depth +
                                first * args.a_stride);
      args.out = job.output(row * row_bytes);
      right_.Multiply(args, right_.panels(), job.input(1), MatrixFor(index, batch, right), count,
                      {job.part, job.parts});
    }
  }

 private:
  MatMul matrices_;
  PackedInRun right_;
  std::vector<int32_t> segments_;
  GemmArgs args_;
};

// A BATCH_MATMUL has no activation.
FullyConnectedGeometry GeometryOf(const OpContext& op) {
  const auto* product = op.description().As<MatMul>();
  return product != nullptr ? FullyConnectedGeometry{*product}
                            : *op.description().As<FullyConnectedGeometry>();
}

// For a right-hand side that is one matrix.
MatrixSpec MatrixOf(const OpContext& op) {
  const MatMul sizes = GeometryOf(op).product;
  return {.input = &op.input(0),
          .weights = &op.input(1),
          .bias = op.optional_input(2),
          .shape = {.order =
                        sizes.right_is_transposed ? MatrixShape::kByColumns : MatrixShape::kBySteps,
                    .columns = sizes.columns,
                    .segment_length = sizes.depth},
          .may_quantize_input = true,
          .rows = op.input(0).count() / sizes.depth};
}

bool HasConstantMatrix(const OpContext& op, const Subgraph& subgraph) {
  const MatMul sizes = GeometryOf(op).product;
  return IsConstant(op, subgraph, 1) && Count(sizes.right_batch) == 1 && !sizes.left_is_transposed;
}

const char* Decline(const OpContext& op, const Subgraph& subgraph) {
  const auto [sizes, activation] = GeometryOf(op);
  const bool is_constant = HasConstantMatrix(op, subgraph);
  if (op.output_count() != 1) return "its weights are shuffled";
  if (op.optional_input(2) != nullptr && !IsConstant(op, subgraph, 2)) {
    return "its bias is not constant";
  }
  if (const char* why = DeclineTypes(op, is_constant ? 1 : 2)) return why;
  if (HoldsSignedBytes(op.input(1)) && op.input(0).type() == Type::kFloat32 && !is_constant) {
    return "its uint8 weights hold signed bytes, and are not constant";
  }
  if (const char* why = DeclineDepth(op, sizes.depth)) return why;
  if (sizes.left_is_transposed && sizes.depth > kMostSegments) return "it is too deep";
  return activation.kind == Activation::kClamp ? nullptr : "only activations that clamp are tuned";
}

void Lower(const OpContext& op, Lowering& lowering) {
  const auto [sizes, activation] = GeometryOf(op);
  const bool is_constant = HasConstantMatrix(op, lowering.subgraph());
  const std::optional<Epilogue> epilogue = TakeEpilogue(
      op, activation, is_constant ? Fuse::kActivationsAndAdd : Fuse::kActivations, lowering);
  if (!epilogue) return;
  epilogue->Define(lowering,
                   is_constant ? AddDense(op, MatrixOf(op), 1, *epilogue, lowering)
                               : lowering.Add<MatMulLayer>(op, sizes, epilogue->finish, lowering));
}

Coding Reads(const OpContext& op, const Tensor& input) {
  if (&input != &op.input(0) || !op.input(1).info().is_constant) return kReal;
  return InputCoding(input, ChooseArithmetic(op, MatrixOf(op)));
}

}  // namespace

const Rule kMatMulRule = {Decline, Lower, Reads};

}  // namespace flatrun::simd
