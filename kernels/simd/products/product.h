#pragma once

#include <cstddef>
#include <optional>

#include "kernels/simd/micro/quantize.h"
#include "kernels/simd/products/epilogue.h"
#include "kernels/simd/products/matrix.h"

namespace flatrun::simd {

// A product of rows with a constant matrix.
struct MatrixSpec {
  const Tensor* input = nullptr;
  const Tensor* weights = nullptr;
  const Tensor* bias = nullptr;
  MatrixShape shape;
  // Whether a float input may be quantised as it comes, to meet integer weights.
  bool may_quantize_input = false;
  int64_t rows = 0;  // In all.
};

// Integer arithmetic where input and weights allow it, and else float on the reals.
Arithmetic ChooseArithmetic(const OpContext& op, const MatrixSpec& spec);
// How a product wants an input that is quantised in the file,
Coding InputCoding(const Tensor& input, Arithmetic arithmetic);
// and what a float input is quantised to, if `depth` products go into a sum.
Levels InputLevels(Arithmetic arithmetic, int depth);

// Points `args` at a job's rows of a layer whose inputs are the rows and perhaps a residual.
GemmArgs BoundToRows(GemmArgs args, const Layer& layer, const Job& job);

// A constant matrix packed for the kernels, with what turns its sums into reals.
class Product {
 public:
  // `rows` is how many are multiplied at a time.
  Product(const OpContext& op, const MatrixSpec& spec, int rows, const Epilogue& epilogue,
          Lowering& lowering);

  Arithmetic arithmetic() const { return arithmetic_; }
  // Of the rows' elements.
  size_t element_size() const { return 4 / ElementsPerStep(arithmetic_); }
  // Tells the scheduler the cost and the weights of a layer that multiplies `rows` rows in all.
  void Describe(Layer& layer, int64_t rows) const;
  uint64_t scratch_bytes(int rows_at_once) const;

  // `args` has the first group's rows, the output and the epilogue.
  void Multiply(GemmArgs args, int rows, const Job& job, std::byte* scratch) const;

  // For a layer that makes its own use of one group's int16 weights: visits the panels of the job's
  // part, and gives their columns.
  Range ForEachPanel(const Job& job, std::byte* scratch, FunctionRef<void(PanelRun)> visit) const;
  const float* bias() const { return column_data_.bias; }
  const float* scales() const { return column_data_.scales; }

 private:
  // By column, over all groups.
  struct ColumnData {
    float *bias, *scales;
    // The zero points of narrow weights. For the int8 dot product, GemmArgs::column_terms.
    int32_t* terms;
  };

  ColumnData ColumnsAt(const std::byte* bytes) const;
  const std::byte* PackSingleColumn(const StoredWeights& weights, Lowering& lowering) const;
  Status FillColumnData(const StoredWeights& weights, const MatrixSpec& spec, const ColumnData& out,
                        Lowering& lowering) const;
  Status SumColumns(const OpContext& op, const ColumnData& out) const;

  MatrixShape shape_;
  Arithmetic arithmetic_;
  Storage storage_;
  bool has_blocks_ = false;
  bool has_zero_points_ = false;  // Whether the packed weights still have any.
  int steps_;                     // Of a segment.
  // One of these two is used.
  std::optional<PackedMatrix> matrix_;
  const std::byte* single_column_ = nullptr;
  ColumnData column_data_{};
};

}  // namespace flatrun::simd
