// Operators on the diagonals of a batch of matrices.

#include <algorithm>

#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

Status ExpectAtLeastRank(const Tensor& tensor, int rank) {
  return tensor.rank() >= rank ? Ok() : Invalid("{} must have rank {} or more", tensor, rank);
}

// Writes `diagonals` over `matrices`, or over zeros if that is null.
Status WriteDiagonals(const OpContext& op, const Tensor* matrices, const Tensor& diagonals) {
  const Dims matrix = op.output(0).dims().last(2);
  const int length = diagonals.dims().back();
  Walk walk;
  walk.AddAxis(Count(diagonals.dims().first(diagonals.rank() - 1)), {length, Count(matrix)});
  walk.AddAxis(length, {1, matrix[1] + 1});
  Mover mover(op);
  matrices == nullptr ? mover.Fill(nullptr) : mover.CopyAll(*matrices);
  mover.Copy(diagonals, walk);
  return mover.Finish();
}

struct MatrixDiag {
  static constexpr Signature kSignature = {{{{"diagonal", kValueTypes}}}};

  static Status Prepare(OpContext& op) {
    const Tensor& diagonals = op.input(0);
    FLATRUN_TRY(ExpectAtLeastRank(diagonals, 1));
    return op.SetOutput(0, diagonals.type(), {diagonals.dims(), diagonals.dims().back()});
  }

  static Status Run(OpContext& op) { return WriteDiagonals(op, nullptr, op.input(0)); }
};

struct MatrixSetDiag {
  static constexpr Signature kSignature = {{{{"input", kValueTypes}, {"diagonal", kValueTypes}}}};

  static Status Prepare(OpContext& op) {
    const auto [input, diagonals] = op.inputs<2>();
    FLATRUN_TRY(ExpectAtLeastRank(input, 2));
    FLATRUN_TRY(ExpectSameType(input, diagonals));
    const Dims matrix = input.dims().last(2);
    const Shape wanted = {input.dims().first(input.rank() - 2), std::min(matrix[0], matrix[1])};
    if (diagonals.shape() != wanted) return Invalid("{} must have the shape {}", diagonals, wanted);
    return op.SetOutput(0, input.type(), input.shape());
  }

  static Status Run(OpContext& op) { return WriteDiagonals(op, &op.input(0), op.input(1)); }
};

// Keeps so many diagonals below and above the main one, or all for a negative number.
struct MatrixBandPart {
  static constexpr Signature kSignature = {
      {{{"input", kValueTypes}, {"num_lower", kIndexTypes}, {"num_upper", kIndexTypes}}}};

  static Status Prepare(OpContext& op) {
    const auto [input, lower, upper] = op.inputs<3>();
    FLATRUN_TRY(ExpectAtLeastRank(input, 2));
    FLATRUN_TRY(ExpectScalarLike(lower, upper));
    FLATRUN_TRY(ExpectScalarLike(upper, lower));
    return op.SetOutput(0, input.type(), input.shape());
  }

  static Status Run(OpContext& op) {
    const Tensor& input = op.input(0);
    const int rows = input.dims().last(2)[0], columns = input.dims().back(), size = rows * columns;
    // As unsigned, a negative number is more than any matrix has.
    const auto width = [&](int i) {
      return static_cast<int64_t>(std::min<uint64_t>(op.input(i).IndexAt(0), kMaxTensorSize));
    };
    Mover mover(op);
    mover.Fill(nullptr);
    for (int row = 0; row < rows && input.count() > 0; ++row) {
      const int first = static_cast<int>(std::max<int64_t>(row - width(1), 0));
      const int end = static_cast<int>(std::min<int64_t>(row + width(2) + 1, columns));
      const int at = row * columns + first;
      mover.Copy(input, {at, at, end - first, input.count() / size, size, size});
    }
    return mover.Finish();
  }
};

}  // namespace

FLATRUN_OP(MATRIX_DIAG, MatrixDiag{});
FLATRUN_OP(MATRIX_SET_DIAG, MatrixSetDiag{});
FLATRUN_CUSTOM_OP(FlexMatrixBandPart, MatrixBandPart{});

}  // namespace flatrun
