#pragma once

#include <cstddef>

#include "kernels/simd/products/fusion.h"
#include "kernels/simd/products/panels.h"
#include "kernels/simd/products/weights.h"

namespace flatrun::simd {

// Where the matrix of a product is in a constant tensor. Its columns are in `groups`, each of which
// meets its own rows.
struct MatrixSpec {
  const Tensor* input = nullptr;
  const Tensor* weights = nullptr;
  const Tensor* bias = nullptr;
  // kRows: [column][depth]. kColumns: [depth][column]. kTransposedConv: [channel][tap][depth], of
  // which the columns are made tap by tap.
  Packing packing = Packing::kRows;
  int groups = 1, columns = 0;  // Columns in each group.
  int segments = 1, segment_length = 0;
  // Whether a float input may be quantised as it comes, to meet integer weights.
  bool may_quantize_input = false;
};

// Integer arithmetic where input and weights allow it, and else float on the reals.
Arithmetic ChooseArithmetic(const MatrixSpec& spec);
// How a product wants an input that is quantised in the file.
Coding InputCoding(const Tensor& input, Arithmetic arithmetic);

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

 private:
  // By column, over all groups.
  struct ColumnData {
    float *bias, *scales;
    int32_t* terms;
  };

  ColumnData ColumnsAt(const std::byte* bytes) const;
  Status PackWeights(const OpContext& op, const MatrixSpec& spec, std::byte* out,
                     Lowering& lowering) const;
  Status PackColumnData(const OpContext& op, const MatrixSpec& spec, const ColumnData& out,
                        Lowering& lowering) const;

  Arithmetic arithmetic_;
  int groups_, columns_, segment_length_;
  bool is_single_column_;
  int steps_;                    // Of a segment.
  bool needs_row_sums_ = false;  // Whether the packed weights still have a zero point.
  Panels panels_;
  uint64_t group_bytes_;
  const std::byte* weights_;
  ColumnData column_data_{};
};

}  // namespace flatrun::simd
