#include "kernels/simd/products/product.h"

#include <algorithm>
#include <cstring>

#include "kernels/simd/micro/pack.h"

namespace flatrun::simd {
namespace {

// A sum of this many products of bytes cannot overflow.
constexpr int kMostIntegerDepth = 1 << 15;
// Fewer weights than this are not worth quantising a float input for.
constexpr int kLeastHybridWeights = 4096;
// Fewer than this are not worth widening in each run.
constexpr int kLeastNarrowWeights = 16384;
constexpr int kWidestPanel = 32;

bool HasZeroPoints(const Tensor& weights) {
  return std::ranges::any_of(weights.quantization().zero_points, [](int64_t z) { return z != 0; });
}

// What is taken off a column's weights when they are packed. For kQuads they must stay bytes.
int PackedZero(const Tensor& weights, Arithmetic arithmetic, int column) {
  if (arithmetic != Arithmetic::kQuads) return weights.quantization().zero_point(column);
  return weights.type() == Type::kUInt8 ? 128 : 0;
}

// The bits in which a matrix is kept, or 0 for as wide as the kernels read it.
int KeptBits(const Tensor& weights, Arithmetic arithmetic, int rows, Lowering& lowering) {
  if (weights.count() < kLeastNarrowWeights) return 0;
  if (arithmetic == Arithmetic::kFloat) {
    return rows == 1 && IsFiniteHalves(weights, lowering) ? 16 : 0;
  }
  if (weights.type() == Type::kUInt8 || HasZeroPoints(weights)) return 0;
  return std::max(BitsOf(weights.type()), 4);
}

struct Location {
  int first, step;
};

Location Locate(const MatrixSpec& spec, int column) {
  const int depth = spec.segments * spec.segment_length;
  if (spec.packing == Packing::kColumns) return {column, spec.groups * spec.columns};
  if (spec.packing == Packing::kRows) return {column * depth, 1};
  const int channels = spec.weights->dim(0);
  return {(column % channels * (spec.columns / channels) + column / channels) * depth, 1};
}

// Whether two weights of -128 can meet in one step of the int8 dot product.
bool HasLeastPair(const OpContext& op, const MatrixSpec& spec, Lowering& lowering) {
  const Tensor& weights = *spec.weights;
  const auto least = std::byte(weights.type() == Type::kUInt8 ? 0 : 0x80);
  const int reach = 3 * Locate(spec, 0).step;
  const auto fill = [&](std::byte* out) {
    return ConstantReader::With(lowering, op, weights, [&](const ConstantReader& reader) {
      const std::byte *at = reader.tensor().bytes(), *end = at + weights.count();
      *out = {};
      for (const std::byte* before = nullptr; (at = std::find(at, end, least)) != end;
           before = at++) {
        if (before != nullptr && at - before <= reach) *out = std::byte{1};
      }
    });
  };
  const std::byte* answer =
      lowering.Packed(weights, Variant(Packing::kLeastPair, 0, reach), 1, fill);
  return answer != nullptr && *answer != std::byte{};
}

// Without its dot product extension, and in V8's first tier, Arm adds two products in 16 bits. That
// wraps only for -128 * -128 twice. A float input is never quantised to -128, but any other may be.
Arithmetic ExactArithmetic(const OpContext& op, const MatrixSpec& spec, Lowering& lowering) {
  const Arithmetic chosen = ChooseArithmetic(spec);
  const bool may_wrap = chosen == Arithmetic::kQuads && MachineQuadDot() == QuadDot::kSigned &&
                        spec.input->type() != Type::kFloat32 &&
                        kEightBitTypes.Has(spec.weights->type());
  return may_wrap && HasLeastPair(op, spec, lowering) ? Arithmetic::kPairs : chosen;
}

}  // namespace

Arithmetic ChooseArithmetic(const MatrixSpec& spec) {
  const Tensor &input = *spec.input, &weights = *spec.weights;
  const bool is_hybrid = input.type() == Type::kFloat32;
  const bool is_signed = TypeSet{Type::kInt8, Type::kInt4, Type::kInt2}.Has(weights.type());
  const bool fits =
      is_hybrid ? spec.may_quantize_input && is_signed && !HasZeroPoints(weights) &&
                      weights.count() >= kLeastHybridWeights
                : kEightBitTypes.Has(input.type()) && (is_signed || weights.type() == Type::kUInt8);
  if (!fits || !weights.is_quantized() || spec.packing == Packing::kTransposedConv ||
      spec.segments * spec.segment_length > kMostIntegerDepth) {
    return Arithmetic::kFloat;
  }
  return MachineQuadDot() == QuadDot::kUnusable ? Arithmetic::kPairs : Arithmetic::kQuads;
}

Coding InputCoding(const Tensor& input, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::kFloat) return kReal;
  if (arithmetic != Arithmetic::kQuads) return CodingAs(input, Type::kInt16);
  return CodingAs(input, MachineQuadDot() == QuadDot::kSigned ? Type::kInt8 : Type::kUInt8);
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
    : arithmetic_(ExactArithmetic(op, spec, lowering)),
      groups_(spec.groups),
      columns_(spec.columns),
      segment_length_(spec.segment_length),
      is_single_column_(arithmetic_ == Arithmetic::kFloat && groups_ * columns_ == 1 &&
                        segment_length_ >= 4 && epilogue.residual == kAbsent &&
                        epilogue.finish.mode != Finish::kPrelu),
      steps_(DivideUp(segment_length_, ElementsPerStep(arithmetic_))),
      panels_(arithmetic_, columns_, steps_ * spec.segments, rows,
              KeptBits(*spec.weights, arithmetic_, rows, lowering)),
      group_bytes_(is_single_column_ ? 4ULL * RoundUp(steps_, 4) * spec.segments
                                     : panels_.bytes()) {
  const Tensor& weights = *spec.weights;
  for (int i = 0; i < std::max<int>(weights.quantization().zero_points.size(), 1); ++i) {
    needs_row_sums_ |= PackedZero(weights, arithmetic_, i) != weights.quantization().zero_point(i);
  }
  const int64_t variant = Variant(is_single_column_ ? Packing::kSingleColumn : spec.packing,
                                  panels_.layout(), int64_t{groups_} << 26 | spec.segments);
  weights_ = PackedWeights(lowering, op, weights, variant, group_bytes_ * groups_,
                           [&](std::byte* out) { return PackWeights(op, spec, out, lowering); });
  const int arrays = arithmetic_ == Arithmetic::kFloat ? 1 : 3;
  const std::byte* column_data = lowering.Packed(
      op.output(0),
      Variant(Packing::kBias, 1 + static_cast<int>(arithmetic_), spec.bias != nullptr),
      4ULL * arrays * groups_ * columns_,
      [&](std::byte* out) { return PackColumnData(op, spec, ColumnsAt(out), lowering); });
  if (column_data != nullptr) column_data_ = ColumnsAt(column_data);
}

Product::ColumnData Product::ColumnsAt(const std::byte* bytes) const {
  auto* floats = reinterpret_cast<float*>(const_cast<std::byte*>(bytes));
  const int apart = arithmetic_ == Arithmetic::kFloat ? 0 : groups_ * columns_;
  return {floats, floats + apart, reinterpret_cast<int32_t*>(floats + 2 * apart)};
}

Status Product::PackWeights(const OpContext& op, const MatrixSpec& spec, std::byte* out,
                            Lowering& lowering) const {
  const size_t segment_bytes = size_t{4} * (is_single_column_ ? RoundUp(steps_, 4) : steps_);
  const uint64_t column_bytes = uint64_t{segment_bytes} * spec.segments;
  // One panel's columns, with the zeros that fill up each segment, and then the panel itself.
  const uint64_t columns_bytes = column_bytes * std::min(RoundUp(columns_, 4), kWidestPanel);
  Buffer room;
  FLATRUN_TRY(room.Reserve(op.allocator(), 2 * columns_bytes + kAlignment));
  std::memset(room.data(), 0, room.size());
  std::byte* const panel = room.data() + columns_bytes;
  const auto read = [&](const ConstantReader& reader, int column, std::byte* to) {
    const auto [first, step] = Locate(spec, column);
    for (int i = 0; i < spec.segments; ++i, to += segment_bytes) {
      const int at = first + i * segment_length_ * step;
      if (arithmetic_ == Arithmetic::kFloat) {
        reader.Reals(at, step, std::span(reinterpret_cast<float*>(to), segment_length_));
        continue;
      }
      const bool narrows = arithmetic_ == Arithmetic::kQuads;
      auto* wide = reinterpret_cast<int16_t*>(narrows ? panel : to);
      reader.Integers(at, step, PackedZero(*spec.weights, arithmetic_, column),
                      std::span(wide, segment_length_));
      if (narrows) NarrowWeights(wide, segment_length_, reinterpret_cast<int8_t*>(to));
    }
  };
  return ConstantReader::With(lowering, op, *spec.weights, [&](const ConstantReader& reader) {
    if (is_single_column_) {
      read(reader, 0, room.data());
      std::memcpy(out, room.data(), column_bytes);
      return;
    }
    for (int group = 0; group < groups_; ++group) {
      panels_.ForEach([&](int first, int vectors, size_t offset) {
        const int count = std::min(4 * vectors, columns_);
        for (int i = 0; i < count; ++i) {
          read(reader, group * columns_ + first + i, room.data() + i * column_bytes);
        }
        PackColumns(room.data(), column_bytes, count, steps_ * spec.segments, vectors, panel);
        panels_.Keep(panel, vectors, out + group * group_bytes_ + offset);
      });
    }
  });
}

// With a the input, w the packed weights, and d what their zero point is above the packed one:
//   sum of (a - zero) (w - d) = sum of a w - zero * sum of (w - d) - d * sum of a.
// A float input has a zero of its own in each row, and never a d.
Status Product::PackColumnData(const OpContext& op, const MatrixSpec& spec, const ColumnData& out,
                               Lowering& lowering) const {
  const Tensor &input = *spec.input, &weights = *spec.weights;
  const int count = groups_ * columns_, depth = spec.segments * segment_length_;
  const int biases = spec.packing == Packing::kTransposedConv ? weights.dim(0) : count;
  FLATRUN_TRY(ReadBias(lowering, op, input, weights, spec.bias, std::span(out.bias, biases)));
  for (int c = biases; c < count; ++c) out.bias[c] = out.bias[c - biases];
  if (arithmetic_ == Arithmetic::kFloat) return Ok();
  const Quantization& quantization = weights.quantization();
  for (int c = 0; c < count; ++c) {
    out.scales[c] = input.quantization().scale() * quantization.scale(c);
  }
  if (arithmetic_ != Arithmetic::kQuads) return Ok();
  Buffer column;
  FLATRUN_TRY(column.Reserve(op.allocator(), 2ULL * depth));
  return ConstantReader::With(lowering, op, weights, [&](const ConstantReader& reader) {
    for (int c = 0; c < count; ++c) {
      const auto [first, step] = Locate(spec, c);
      const int zero = quantization.zero_point(c);
      reader.Integers(first, step, zero, std::span(column.data<int16_t>(), depth));
      const int32_t sum = SumOf(column.data<int16_t>(), depth);
      if (input.type() == Type::kFloat32) {
        out.terms[c] = -sum;
      } else {
        out.terms[c] = PackedZero(weights, arithmetic_, c) - zero;
        out.bias[c] -=
            static_cast<float>(1.0 * InputCoding(input, arithmetic_).zero * sum * out.scales[c]);
      }
    }
  });
}

uint64_t Product::scratch_bytes(int rows_at_once) const {
  return panels_.scratch_bytes() +
         (needs_row_sums_ ? uint64_t{sizeof(RowTerms)} * rows_at_once : 0);
}

void Product::Describe(Layer& layer, int64_t rows) const {
  layer.cost = panels_.cost() * groups_ * static_cast<double>(rows) / (is_single_column_ ? 3 : 1);
  layer.weight_bytes = group_bytes_ * groups_;
  layer.max_parts = panels_.max_parts();
}

void Product::Multiply(GemmArgs args, int rows, const Job& job, std::byte* scratch) const {
  args.steps = steps_;
  args.columns = columns_;
  for (int group = 0; group < groups_; ++group) {
    args.bias = column_data_.bias + group * columns_;
    args.scales = column_data_.scales + group * columns_;
    args.column_terms = column_data_.terms + group * columns_;
    if (is_single_column_) {
      return MultiplyByColumn(args, reinterpret_cast<const float*>(weights_), 0, rows);
    }
    if (needs_row_sums_) {
      std::byte* const terms = scratch + panels_.scratch_bytes();
      SumRows(args, segment_length_, rows, reinterpret_cast<RowTerms*>(terms));
      args.row_terms = terms;
      args.row_terms_stride = sizeof(RowTerms);
    }
    panels_.Multiply(args, weights_ + group * group_bytes_, rows, {job.part, job.parts}, scratch);
    if (group + 1 == groups_) return;
    args.a += segment_length_ * element_size();
    args.out += columns_ * args.finish.element_size();
    if (args.finish.slopes != nullptr) args.finish.slopes += columns_;
  }
}

}  // namespace flatrun::simd
