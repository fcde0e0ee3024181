// TensorFlow's operators on a band of diagonals, k[0] to k[1], of a batch of matrices. The band is
// packed as [batch..., diagonals, longest], from the highest down, without that axis if it has one.

#include <algorithm>

#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr Operand kInput = {"input", kValueTypes}, kDiagonal = {"diagonal", kValueTypes};
constexpr Operand kLimits = ShapingOperand("k"), kPadding = {"padding_value", kValueTypes};

struct Band {
  Status ReadLimits(const OpContext& op, const Tensor& k) {
    FLATRUN_TRY_ASSIGN(const Shape limits, ReadList(k));
    if (limits.rank() < 1 || limits.rank() > 2 || limits[0] > limits.dims().back()) {
      return Invalid("k {} must be a diagonal, or the lowest and the highest", limits);
    }
    low = limits[0];
    high = limits.dims().back();
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    const bool is_v3 = op.node().custom_name.ends_with("V3");
    const std::string_view align = attributes.Text("align", is_v3 ? "RIGHT_LEFT" : "LEFT_LEFT");
    upper_is_left = align.starts_with("LEFT");
    lower_is_left = align.ends_with("LEFT");
    return Ok();
  }

  Status SetMatrices(const Shape& shape) {
    FLATRUN_TRY(shape.Check());
    if (shape.rank() < 2) return Invalid("the shape {} holds no matrices", shape);
    matrices = shape;
    rows = shape[shape.rank() - 2];
    columns = shape[shape.rank() - 1];
    return Ok();
  }

  Status ExpectInside() const {
    if ((low > -rows || low == 0) && (high < columns || high == 0)) return Ok();
    return Invalid("diagonals {} to {} are not all in {}", low, high, matrices);
  }

  Dims batch() const { return matrices.dims().first(matrices.rank() - 2); }
  // Of the longest of these diagonals.
  int64_t Length(int64_t from, int64_t to) const {
    return std::max<int64_t>(
        std::min(rows + std::min<int64_t>(to, 0), columns - std::max<int64_t>(from, 0)), 0);
  }
  Shape Packed() const {
    return low == high ? Shape{batch(), Length(low, high)}
                       : Shape{batch(), high - low + 1, Length(low, high)};
  }

  // From the packed band into the matrices, or the reverse.
  Status Move(const OpContext& op, Mover& mover, const Tensor& source, bool packs) const {
    const int64_t longest = Length(low, high);
    const auto directed = [packs](int64_t in_band, int64_t in_matrix) {
      return Walk::Offsets{static_cast<int>(packs ? in_matrix : in_band),
                           static_cast<int>(packs ? in_band : in_matrix)};
    };
    for (int64_t d = low; d <= high && source.count() > 0; ++d) {
      const int64_t length = Length(d, d);
      const bool is_left = (d >= 0 && upper_is_left) || (d <= 0 && lower_is_left);
      Walk walk;
      walk.start = directed((high - d) * longest + (is_left ? 0 : longest - length),
                            d < 0 ? -d * columns : d);
      walk.AddAxis(Count(batch()), directed((high - low + 1) * longest, rows * columns));
      walk.AddAxis(static_cast<int>(length), directed(1, columns + 1));
      mover.Copy(source, walk);
      FLATRUN_TRY(op.Poll());
    }
    return mover.Finish();
  }

  int64_t low, high, rows, columns;
  bool upper_is_left, lower_is_left;  // At which end of its row a short diagonal is.
  Shape matrices;
};

Status ExpectPacked(const Band& band, const Tensor& diagonal) {
  const Shape packed = band.Packed();
  FLATRUN_TRY(packed.Check());
  return diagonal.shape() == packed ? Ok() : Invalid("{} must have the shape {}", diagonal, packed);
}

struct MatricesFromBand {
  static constexpr Signature kSignature = {
      {kDiagonal, kLimits, ShapingOperand("num_rows"), ShapingOperand("num_cols"), kPadding}};
  Band band;

  Status Prepare(OpContext& op) {
    const auto [diagonal, k, num_rows, num_cols, padding] = op.inputs<5>();
    FLATRUN_TRY(ExpectScalarLike(padding, diagonal));
    FLATRUN_TRY(band.ReadLimits(op, k));
    const int batch_rank = diagonal.rank() - (band.low == band.high ? 1 : 2);
    if (batch_rank < 0) return Invalid("{} has too few axes", diagonal);
    FLATRUN_TRY_ASSIGN(int64_t rows, ReadInteger(num_rows));
    FLATRUN_TRY_ASSIGN(int64_t columns, ReadInteger(num_cols));
    // A size of -1 is the least that holds the band. If both are, the matrices are square.
    const int64_t least_rows = diagonal.dims().back() - std::min<int64_t>(band.high, 0);
    const int64_t least_columns = diagonal.dims().back() + std::max<int64_t>(band.low, 0);
    if (rows == -1 && columns == -1) rows = columns = std::max(least_rows, least_columns);
    FLATRUN_TRY(band.SetMatrices({diagonal.dims().first(batch_rank), rows == -1 ? least_rows : rows,
                                  columns == -1 ? least_columns : columns}));
    FLATRUN_TRY(ExpectPacked(band, diagonal));
    return op.SetOutput(0, diagonal.type(), band.matrices);
  }

  Status Run(OpContext& op) const {
    Mover mover(op);
    mover.Fill(&op.input(4));
    return band.Move(op, mover, op.input(0), /*packs=*/false);
  }
};

struct SetBand {
  static constexpr Signature kSignature = {{kInput, kDiagonal, kLimits}};
  Band band;

  Status Prepare(OpContext& op) {
    const auto [input, diagonal, k] = op.inputs<3>();
    FLATRUN_TRY(ExpectSameType(input, diagonal));
    FLATRUN_TRY(band.ReadLimits(op, k));
    FLATRUN_TRY(band.SetMatrices(input.shape()));
    FLATRUN_TRY(band.ExpectInside());
    FLATRUN_TRY(ExpectPacked(band, diagonal));
    return op.SetOutput(0, input.type(), input.shape());
  }

  Status Run(OpContext& op) const {
    Mover mover(op);
    mover.CopyAll(op.input(0));
    return band.Move(op, mover, op.input(1), /*packs=*/false);
  }
};

struct GetBand {
  static constexpr Signature kSignature = {{kInput, kLimits, kPadding}};
  Band band;

  Status Prepare(OpContext& op) {
    const auto [input, k, padding] = op.inputs<3>();
    FLATRUN_TRY(ExpectScalarLike(padding, input));
    FLATRUN_TRY(band.ReadLimits(op, k));
    FLATRUN_TRY(band.SetMatrices(input.shape()));
    FLATRUN_TRY(band.ExpectInside());
    return op.SetOutput(0, input.type(), band.Packed());
  }

  Status Run(OpContext& op) const {
    Mover mover(op);
    mover.Fill(&op.input(2));
    return band.Move(op, mover, op.input(0), /*packs=*/true);
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexMatrixDiagV2, MatricesFromBand{});
FLATRUN_CUSTOM_OP(FlexMatrixDiagV3, MatricesFromBand{});
FLATRUN_CUSTOM_OP(FlexMatrixSetDiagV2, SetBand{});
FLATRUN_CUSTOM_OP(FlexMatrixSetDiagV3, SetBand{});
FLATRUN_CUSTOM_OP(FlexMatrixDiagPartV2, GetBand{});
FLATRUN_CUSTOM_OP(FlexMatrixDiagPartV3, GetBand{});

}  // namespace flatrun
