#include "kernels/simd/products/product.h"

#include <algorithm>
#include <cstring>

#include "kernels/ops/common/scale_grid.h"
#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

// A sum of this many products of bytes cannot overflow.
constexpr int kMostIntegerDepth = 1 << 15;
// Quantising a float input pays for this many weights, or for fewer if they meet many rows.
constexpr int kLeastHybridWeights = 4096, kLeastBusyHybridWeights = 256, kManyRows = 1024;
// Fewer than this are not worth widening in each run.
constexpr int kLeastNarrowWeights = 16384;

constexpr TypeSet kSignedWeightTypes = {Type::kInt8, Type::kInt4, Type::kInt2};

bool HasZeroPoints(const Tensor& weights) {
  return std::ranges::any_of(weights.quantization().zero_points, [](int64_t z) { return z != 0; });
}

// The scales of signed weights in blocks along each column, with no zero points. Any other blocks
// are left to StoredWeights::Reals.
BlockScales BlocksOf(const OpContext& op, const Tensor& weights, const MatrixShape& shape) {
  const Quantization& quantization = weights.quantization();
  if (!quantization.in_tensors() || quantization.zero_points_tensor != kAbsent ||
      !kSignedWeightTypes.Has(weights.type()) || weights.rank() != 2 ||
      shape.order != MatrixShape::kByColumns || shape.columns < 2 * CurrentTarget().lanes) {
    return {};
  }
  const Tensor& scales = op.tensor(quantization.scales_tensor);
  const int depth = ScaleGrid(op, weights).RunAt(0).length;
  const bool fits = depth % 8 == 0 && shape.depth() % depth == 0 &&
                    scales.count() == weights.count() / depth &&
                    TypeSet{Type::kFloat16, Type::kFloat32}.Has(scales.type());
  if (!fits) return {};
  return {scales.bytes(), scales.type() == Type::kFloat16, depth, shape.depth() / depth};
}

// Whether they are integers of at most a byte, with one scale and zero point in each column or
// block.
bool AreScaledByColumn(const OpContext& op, const Tensor& weights, const MatrixShape& shape) {
  const Quantization& quantization = weights.quantization();
  if (quantization.in_tensors()) return BlocksOf(op, weights, shape).values != nullptr;
  const int axis = shape.order == MatrixShape::kBySteps ? weights.rank() - 1 : 0;
  const bool is_by_rows =
      shape.order == MatrixShape::kByColumns && quantization.axis == weights.rank() - 2;
  return weights.is_quantized() &&
         (!quantization.per_channel() || quantization.axis == axis ||
          (is_by_rows && weights.dims().back() == shape.depth() &&
           std::cmp_equal(quantization.scales.size(), shape.columns))) &&
         (kEightBitTypes.Has(weights.type()) ||
          (kSignedWeightTypes.Has(weights.type()) && !HasZeroPoints(weights)));
}

// Whether two weights of -128 can meet in one step of the int8 dot product.
bool HasLeastPair(const StoredWeights& weights, const MatrixShape& shape, Lowering& lowering) {
  struct LeastPair {
    int count, reach;
  };
  const LeastPair fact = {weights.tensor().count(), 3 * shape.Locate(0).step};
  return weights.Remember(fact, lowering, [&] {
    const auto least = std::byte(weights.is_unsigned() ? 0 : 0x80);
    const std::byte *first = weights.tensor().bytes(), *end = first + fact.count;
    for (const std::byte* at = std::find(first, end, least); at != end;) {
      const std::byte* next = std::find(at + 1, end, least);
      if (next != end && next - at <= fact.reach) return 1;
      at = next;
    }
    return 0;
  }) != 0;
}

#ifdef __wasm__
constexpr bool kDotMayWrap = true;
#else
constexpr bool kDotMayWrap = false;
#endif

// Without its dot product extension, and in V8's first tier, Arm adds two products in 16 bits. That
// wraps only for -128 * -128 twice. A float input is never quantised to -128, but any other may be.
Arithmetic ExactArithmetic(const StoredWeights& weights, const MatrixSpec& spec,
                           Lowering& lowering) {
  const Arithmetic chosen = ChooseArithmetic(weights.op(), spec);
  const bool may_wrap =
      kDotMayWrap && chosen == Arithmetic::kDotInt8 && CurrentInt8Dot() == Int8Dot::kSigned &&
      spec.input->type() != Type::kFloat32 &&
      (kSubByteTypes.Has(spec.weights->type()) || HasLeastPair(weights, spec.shape, lowering));
  return may_wrap ? Arithmetic::kDotInt16 : chosen;
}

// As narrow as the file has them, unless they are few, or are float16 that many rows meet.
Storage ChooseStorage(const StoredWeights& weights, const MatrixShape& shape, Arithmetic arithmetic,
                      int rows, Lowering& lowering) {
  const Tensor& stored = weights.tensor();
  const bool are_many = stored.count() >= kLeastNarrowWeights;
  if (are_many && rows == 1 && AreFiniteHalves(weights, lowering)) return Storage::kFloat16;
  if (!AreScaledByColumn(weights.op(), stored, shape)) return Storage::kAsRead;
  // Widening would turn the zeros that fill up a segment into other numbers.
  const bool may_widen = are_many && shape.segment_length % 4 == 0;
  const bool has_integer_blocks =
      stored.quantization().in_tensors() && arithmetic != Arithmetic::kFloat;
  if (!may_widen && arithmetic != Arithmetic::kDotInt8 && !has_integer_blocks)
    return Storage::kAsRead;
  const int bits = BitsOf(stored.type());
  return bits == 8 ? Storage::kInt8 : bits == 4 ? Storage::kInt4 : Storage::kInt2;
}

}  // namespace

Arithmetic ChooseArithmetic(const OpContext& op, const MatrixSpec& spec) {
  const Tensor &input = *spec.input, &weights = *spec.weights;
  const int least = spec.rows >= kManyRows ? kLeastBusyHybridWeights : kLeastHybridWeights;
  const bool fits = input.type() == Type::kFloat32
                        ? spec.may_quantize_input && kSignedWeightTypes.Has(weights.type()) &&
                              !HasZeroPoints(weights) && weights.count() >= least
                        : kEightBitTypes.Has(input.type()) && !weights.quantization().in_tensors();
  if (!fits || !AreScaledByColumn(op, weights, spec.shape) ||
      spec.shape.order == MatrixShape::kByTaps || spec.shape.depth() > kMostIntegerDepth) {
    return Arithmetic::kFloat;
  }
  return CurrentInt8Dot() == Int8Dot::kUnusable ? Arithmetic::kDotInt16 : Arithmetic::kDotInt8;
}

Coding InputCoding(const Tensor& input, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::kFloat) return kReal;
  if (arithmetic == Arithmetic::kDotInt16) return CodingAs(input, Type::kInt16);
  return CodingAs(input, CurrentInt8Dot() == Int8Dot::kSigned ? Type::kInt8 : Type::kUInt8);
}

Levels InputLevels(Arithmetic arithmetic, int depth) {
  if (arithmetic == Arithmetic::kDotInt16) {
    // As many bits as the sums have room for.
    const int most = std::min(INT32_MAX / 128 / depth, INT16_MAX);
    return {true, -most, most};
  }
  // Without -128, no pair of products can pass the 16 bits in which Arm may add them.
  return CurrentInt8Dot() == Int8Dot::kSigned ? Levels{false, -127, 127} : Levels{false, 0, 255};
}

GemmArgs BoundToRows(GemmArgs args, const Layer& layer, const Job& job) {
  args.a = job.input(0, job.rows.begin * layer.inputs[0].row_bytes);
  if (layer.inputs.size() > 1) {
    args.residual.data = job.input<float>(1, job.rows.begin * layer.inputs[1].row_bytes);
  }
  args.out = job.output(job.rows.begin * layer.row_bytes);
  return args;
}

Product::Product(const OpContext& op, const MatrixSpec& spec, int rows, const Epilogue& epilogue,
                 Lowering& lowering)
    : shape_(spec.shape) {
  const StoredWeights weights(op, *spec.weights, lowering.subgraph());
  const int count = shape_.groups * shape_.columns;
  arithmetic_ = ExactArithmetic(weights, spec, lowering);
  if (arithmetic_ != Arithmetic::kFloat && spec.input->type() == Type::kFloat32)
    lowering.NoteRoundingToBytes();
  const bool is_single_column = arithmetic_ == Arithmetic::kFloat && count == 1 &&
                                shape_.segment_length >= 4 && epilogue.residual == kAbsent &&
                                epilogue.finish.mode != Finish::kPrelu;
  storage_ = is_single_column ? Storage::kAsRead
                              : ChooseStorage(weights, shape_, arithmetic_, rows, lowering);
  steps_ = StepsOf(shape_.segment_length, arithmetic_, storage_);
  const BlockScales blocks =
      IsInteger(storage_) ? BlocksOf(op, weights.tensor(), shape_) : BlockScales{};
  if (is_single_column) {
    single_column_ = PackSingleColumn(weights, lowering);
  } else {
    const int steps = steps_ * shape_.segments;
    has_blocks_ = blocks.values != nullptr;
    const int vectors =
        has_blocks_ ? 2 : BestPanelVectors(arithmetic_, shape_.columns, steps, rows);
    matrix_.emplace(weights, shape_,
                    Panels::Spec{arithmetic_, storage_, shape_.columns, steps, vectors, blocks},
                    lowering);
  }
  for (size_t i = 0; IsInteger(storage_) &&
                     i < std::max<size_t>(weights.tensor().quantization().zero_points.size(), 1);
       ++i) {
    has_zero_points_ |= weights.ZeroOf(static_cast<int>(i)) != 0;
  }

  struct Columns {
    int64_t block_scales;
    int count, block_depth;
    int16_t arithmetic, is_narrow, has_bias, has_float16_scales;
  };
  const Columns layout = {.block_scales = reinterpret_cast<intptr_t>(blocks.values),
                          .count = count,
                          .block_depth = blocks.depth,
                          .arithmetic = static_cast<int16_t>(arithmetic_),
                          .is_narrow = IsInteger(storage_),
                          .has_bias = spec.bias != nullptr,
                          .has_float16_scales = blocks.are_float16};
  // Signatures share the bytes of weights and of blocks' scales, but have their own other scales.
  const bool is_shared = has_blocks_ && spec.bias == nullptr && !spec.input->is_quantized() &&
                         !weights.tensor().is_quantized();
  const int arrays = arithmetic_ == Arithmetic::kFloat && !IsInteger(storage_) ? 1 : 3;
  const std::byte* column_data = lowering.Packed(
      {is_shared ? weights.Source(lowering, /*as_reals=*/false) : lowering.SourceOf(op), layout},
      4ULL * arrays * count,
      [&](std::byte* out) { return FillColumnData(weights, spec, ColumnsAt(out), lowering); });
  if (column_data != nullptr) column_data_ = ColumnsAt(column_data);
}

Product::ColumnData Product::ColumnsAt(const std::byte* bytes) const {
  auto* floats = reinterpret_cast<float*>(const_cast<std::byte*>(bytes));
  const bool has_scales = arithmetic_ != Arithmetic::kFloat || IsInteger(storage_);
  const int apart = has_scales ? shape_.groups * shape_.columns : 0;
  return {floats, floats + apart, reinterpret_cast<int32_t*>(floats + 2 * apart)};
}

const std::byte* Product::PackSingleColumn(const StoredWeights& weights, Lowering& lowering) const {
  struct SingleColumn {
    MatrixShape shape;
  };
  const size_t padded = RoundUp(shape_.segment_length, CurrentTarget().lanes);
  const uint64_t bytes = uint64_t{sizeof(float)} * padded * shape_.segments;
  return lowering.Packed(
      {weights.Source(lowering), SingleColumn{shape_}}, bytes, [&](std::byte* out) {
        std::memset(out, 0, bytes);
        return weights.With(lowering, [&] {
          for (int i = 0; i < shape_.segments; ++i) {
            weights.Reals(
                i * shape_.segment_length, 1,
                std::span(reinterpret_cast<float*>(out) + i * padded, shape_.segment_length));
          }
        });
      });
}

// With a the input, w the packed weights, and d their zero point, the int8 dot product has
//   sum of (a - zero) (w - d) = sum of a w - zero * sum of (w - d) - d * sum of a.
// A float input has a zero of its own in each row, and never a d.
Status Product::FillColumnData(const StoredWeights& weights, const MatrixSpec& spec,
                               const ColumnData& out, Lowering& lowering) const {
  const Tensor& input = *spec.input;
  const int count = shape_.groups * shape_.columns;
  if (arithmetic_ == Arithmetic::kDotInt8) FLATRUN_TRY(SumColumns(weights.op(), out));
  const int channels = shape_.order == MatrixShape::kByTaps ? shape_.channels : count;
  FLATRUN_TRY(ReadBias(lowering, input, *spec.weights, spec.bias, std::span(out.bias, channels)));
  for (int c = channels; c < count; ++c) out.bias[c] = out.bias[c - channels];
  if (out.scales == out.bias) return Ok();

  const float input_scale = arithmetic_ == Arithmetic::kFloat ? 1 : input.quantization().scale();
  for (int c = 0; c < count; ++c) {
    const int channel = shape_.ChannelOf(c), zero = weights.ZeroOf(channel);
    out.scales[c] = input_scale * weights.tensor().quantization().scale(channel) /
                    static_cast<float>(UnitOf(storage_));
    float& sum = reinterpret_cast<float*>(out.terms)[c];
    if (arithmetic_ != Arithmetic::kDotInt8) {
      out.terms[c] = zero;
    } else if (has_blocks_) {
      sum = -sum;
    } else if (input.type() == Type::kFloat32) {
      out.terms[c] = -static_cast<int32_t>(sum);
    } else {
      const double centered = sum - 1.0 * zero * shape_.depth();
      out.bias[c] -=
          static_cast<float>(InputCoding(input, arithmetic_).zero * centered * out.scales[c]);
      out.terms[c] = -zero;
    }
  }
  return Ok();
}

// The weights may exist only as panels by now, so their sums are their product with a row of ones.
// Writes them to `terms` as floats, in which they are exact.
Status Product::SumColumns(const OpContext& op, const ColumnData& out) const {
  const Panels& panels = matrix_->panels();
  Buffer ones, scratch;
  FLATRUN_TRY(ones.Reserve(op.allocator(), 4ULL * panels.steps()));
  FLATRUN_TRY(scratch.Reserve(op.allocator(), panels.scratch_bytes()));
  std::memset(ones.data(), 1, ones.size());
  std::fill_n(out.bias, shape_.columns, 0.0F);
  std::fill_n(out.scales, shape_.columns, 1.0F);
  for (int group = 0; group < shape_.groups; ++group) {
    panels.Multiply({.a = ones.data(),
                     .segments = kOneSegment,
                     .steps = panels.steps(),
                     .columns = shape_.columns,
                     .bias = out.bias,
                     .scales = out.scales,
                     .out = reinterpret_cast<std::byte*>(out.terms + group * shape_.columns)},
                    matrix_->group(group), 1, {0, 1}, scratch.data());
  }
  return Ok();
}

uint64_t Product::scratch_bytes(int rows_at_once) const {
  const bool sums_rows = has_zero_points_ && arithmetic_ == Arithmetic::kDotInt8;
  return (matrix_ ? matrix_->panels().scratch_bytes() : 0) +
         (sums_rows ? uint64_t{sizeof(RowTerms)} * rows_at_once : 0);
}

void Product::Describe(Layer& layer, int64_t rows) const {
  const double row_cost =
      matrix_ ? matrix_->panels().cost() * shape_.groups : 0.7 * shape_.depth() + 3;
  layer.cost = row_cost * static_cast<double>(rows);
  layer.weight_bytes = matrix_ ? matrix_->panels().bytes() * shape_.groups : 4ULL * shape_.depth();
  // A few rows wait for memory, however wide the vectors.
  if (CurrentTarget().lanes > 4) layer.cost = std::max(layer.cost, layer.weight_bytes / 8.0);
  layer.max_parts = matrix_ ? matrix_->panels().max_parts() : 1;
}

void Product::Multiply(GemmArgs args, int rows, const Job& job, std::byte* scratch) const {
  args.steps = steps_;
  args.columns = shape_.columns;
  args.bias = column_data_.bias;
  if (!matrix_)
    return CurrentTarget().MultiplyByColumn(args, reinterpret_cast<const float*>(single_column_), 0,
                                            rows);
  const Panels& panels = matrix_->panels();
  for (int group = 0, first = 0;; ++group, first += shape_.columns) {
    args.bias = column_data_.bias + first;
    args.scales = column_data_.scales + first;
    args.column_terms = column_data_.terms + first;
    Panels::ByColumn by_column = {nullptr, args.scales};
    if (has_zero_points_ && arithmetic_ == Arithmetic::kDotInt8) {
      std::byte* const terms = scratch + panels.scratch_bytes();
      CurrentTarget().SumRows(args, shape_.segment_length, rows,
                              reinterpret_cast<RowTerms*>(terms));
      args.row_terms = terms;
      args.row_terms_stride = sizeof(RowTerms);
    } else if (has_zero_points_) {
      by_column.zeros = column_data_.terms + first;
    }
    panels.Multiply(args, matrix_->group(group), rows, {job.part, job.parts}, scratch, by_column);
    if (group + 1 == shape_.groups) return;
    args.a += shape_.segment_length * element_size();
    args.out += shape_.columns * args.finish.element_size();
    if (args.finish.slopes != nullptr) args.finish.slopes += shape_.columns;
  }
}

Range Product::ForEachPanel(const Job& job, std::byte* scratch,
                            FunctionRef<void(PanelRun)> visit) const {
  const Panels& panels = matrix_->panels();
  const auto [begin, end] = panels.PanelsOf({job.part, job.parts});
  const Panels::ByColumn by_column = {has_zero_points_ ? column_data_.terms : nullptr, nullptr};
  for (int i = begin; i < end; ++i) visit(panels.Read(matrix_->group(0), i, scratch, by_column));
  return {panels.ColumnOf(begin), panels.ColumnOf(end)};
}

}  // namespace flatrun::simd
