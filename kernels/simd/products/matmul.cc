// FULLY_CONNECTED and BATCH_MATMUL. A right-hand side that is not constant is packed in each run.

#include <algorithm>
#include <cstring>

#include "core/graph/options.h"
#include "kernels/ops/layers/parameters.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/pack.h"
#include "kernels/simd/products/dense.h"

namespace flatrun::simd {
namespace {

// A batch of [height, depth] x [depth, columns]. The batch dimensions broadcast.
struct Matrices {
  Shape batch, left_batch, right_batch;
  int height = 0, depth = 0, columns = 0;
  bool left_is_transposed = false, right_is_transposed = false;
};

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

class PackLayer final : public Layer {
 public:
  PackLayer(int value, const Matrices& matrices, const Panels& panels)
      : matrices_(matrices), panels_(panels) {
    rows = Count(matrices.right_batch);
    row_bytes = panels.bytes();
    output_bytes = panels.bytes() * rows;
    inputs = {{value, sizeof(float) * matrices.depth * matrices.columns}};
    cost = static_cast<double>(output_bytes) / 4;
  }

  void Run(const Job& job) const override {
    const int depth = matrices_.depth, columns = matrices_.columns;
    for (int i = job.rows.begin; i < job.rows.end; ++i) {
      const std::byte* in = job.input(0, i * inputs[0].row_bytes);
      panels_.ForEach([&](int column, int vectors, size_t offset) {
        std::byte* panel = job.output(i * row_bytes + offset);
        if (matrices_.right_is_transposed) {
          PackColumns(in + sizeof(float) * column * depth, sizeof(float) * depth,
                      std::min(4 * vectors, columns), depth, vectors, panel);
        } else {
          PackRows(in + sizeof(float) * column, sizeof(float) * columns, depth, vectors, panel);
        }
      });
    }
  }

 private:
  Matrices matrices_;
  Panels panels_;
};

class MatMulLayer final : public Layer {
 public:
  MatMulLayer(const OpContext& op, const Matrices& matrices, const Finish& finish,
              Lowering& lowering)
      : matrices_(matrices),
        panels_(Arithmetic::kFloat, matrices.columns, matrices.depth, matrices.height) {
    args_.columns = matrices.columns;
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
      for (int k = 0; k < matrices.depth; ++k) segments_.push_back(k * matrices.height * 4);
      args_.segments = segments_;
      args_.steps = 1;
    } else {
      args_.segments = kOneSegment;
      args_.steps = matrices.depth;
    }
    args_.a_stride = args_.steps * sizeof(float);

    rows = Count(matrices.batch) * matrices.height;
    row_bytes = args_.out_stride;
    const bool by_rows =
        !matrices.left_is_transposed && Count(matrices.left_batch) == Count(matrices.batch);
    inputs = {{lowering.Read(op.input(0)), by_rows ? args_.a_stride : 0},
              {lowering.Add<PackLayer>(lowering.Read(op.input(1)), matrices, panels_), 0}};
    cost = panels_.cost() * rows;
    grain = std::min(kGemmGrain, matrices.height);
    max_parts = panels_.max_parts();
  }

  void Run(const Job& job) const override {
    const Shape &batch = matrices_.batch, &left = matrices_.left_batch,
                &right = matrices_.right_batch;
    const int height = matrices_.height, depth = matrices_.depth;
    GemmArgs args = args_;
    if (args.bias == nullptr)
      args.bias = static_cast<float*>(std::memset(job.scratch, 0, scratch_bytes));
    for (int row = job.rows.begin, count = 0; row < job.rows.end; row += count) {
      const int index = row / height, first = row % height;
      count = std::min(height - first, job.rows.end - row);
      args.a = job.input(0, sizeof(float) * MatrixFor(index, batch, left) * height * depth +
                                first * args.a_stride);
      args.out = job.output(row * row_bytes);
      panels_.Multiply(args, job.input(1, MatrixFor(index, batch, right) * panels_.bytes()), count,
                       {job.part, job.parts});
    }
  }

 private:
  Matrices matrices_;
  Panels panels_;

  std::vector<int32_t> segments_;
  GemmArgs args_;
};

bool IsFullyConnected(const OpContext& op) {
  return op.node().op == schema::BuiltinOperator_FULLY_CONNECTED;
}

Matrices MatricesOf(const OpContext& op) {
  const auto [left, right] = op.inputs<2>();
  if (IsFullyConnected(op)) {
    return {{}, {}, {}, left.count() / right.dim(1), right.dim(1), right.dim(0), false, true};
  }
  const auto& options = op.options<schema::BatchMatMulOptions>();
  const auto batch = [](const Tensor& tensor) { return tensor.dims().first(tensor.rank() - 2); };
  const Dims sides = op.output(0).dims().last(2);
  return {batch(op.output(0)),
          batch(left),
          batch(right),
          sides[0],
          left.dims().last(2)[options.adj_x() ? 0 : 1],
          sides[1],
          options.adj_x(),
          options.adj_y()};
}

// Nothing, unless the right-hand side is one constant matrix.
std::optional<MatrixSpec> ConstantMatrix(const OpContext& op, const Subgraph& subgraph) {
  const Matrices matrices = MatricesOf(op);
  if (!IsConstant(op, subgraph, 1) || Count(matrices.right_batch) > 1 ||
      matrices.left_is_transposed) {
    return std::nullopt;
  }
  return MatrixSpec{.input = &op.input(0),
                    .weights = &op.input(1),
                    .bias = op.optional_input(2),
                    .packing = matrices.right_is_transposed ? Packing::kRows : Packing::kColumns,
                    .columns = matrices.columns,
                    .segment_length = matrices.depth,
                    .may_quantize_input = true};
}

const char* Decline(const OpContext& op, const Subgraph& subgraph) {
  const auto& options = op.options<schema::FullyConnectedOptions>();
  if (op.output_count() != 1) return "its weights are shuffled";
  if (op.optional_input(2) != nullptr && !IsConstant(op, subgraph, 2)) {
    return "its bias is not constant";
  }
  if (const char* why = DeclineTypes(op, ConstantMatrix(op, subgraph) ? 1 : 2)) return why;
  if (HoldsSignedBytes(op.input(1)) && op.input(0).type() == Type::kFloat32 &&
      !ConstantMatrix(op, subgraph)) {
    return "its uint8 weights hold signed bytes, and are not constant";
  }
  const Matrices matrices = MatricesOf(op);
  if (const char* why = DeclineDepth(op, matrices.depth)) return why;
  if (matrices.left_is_transposed && matrices.depth > kMostSegments) return "it is too deep";
  return DeclineActivation(IsFullyConnected(op) ? options.fused_activation_function() : 0);
}

void Lower(const OpContext& op, Lowering& lowering) {
  const auto& options = op.options<schema::FullyConnectedOptions>();
  const Activation activation =
      Activation::Of(IsFullyConnected(op) ? options.fused_activation_function() : 0).value;
  const std::optional<MatrixSpec> spec = ConstantMatrix(op, lowering.subgraph());
  const std::optional<Epilogue> epilogue =
      TakeEpilogue(op, activation, spec ? Fuse::kActivationsAndAdd : Fuse::kActivations, lowering);
  if (!epilogue) return;
  if (spec) return epilogue->Define(lowering, AddDense(op, *spec, 1, *epilogue, lowering));
  epilogue->Define(lowering,
                   lowering.Add<MatMulLayer>(op, MatricesOf(op), epilogue->finish, lowering));
}

Coding Reads(const OpContext& op, const Tensor& input) {
  if (&input != &op.input(0) || !op.input(1).info().is_constant) return kReal;
  const MatrixSpec spec = {&input, &op.input(1),        nullptr, Packing::kRows, 1, 1,
                           1,      MatricesOf(op).depth};
  return InputCoding(input, ChooseArithmetic(spec));
}

}  // namespace

const Rule kMatMulRule = {Decline, Lower, Reads};

}  // namespace flatrun::simd
