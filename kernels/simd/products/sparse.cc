#include "kernels/simd/products/sparse.h"

#include <algorithm>
#include <array>

#include "kernels/simd/micro/sparse.h"

namespace flatrun::simd {
namespace {

// With fewer rows, or more weights that are not zero, the dense kernels are as fast.
constexpr int kLeastRows = 16;
constexpr double kMostDensity = 0.45;
// Transposing an input and an output costs as much as this many products each.
constexpr double kTransposeCost = 2;
// So many weights in a row tell a dense matrix, which is then not read to its end.
constexpr int kSample = 1024;

// Calls visit(weights) for each block and column, in the order of a SparseMatrix, until it says
// stop.
Status ForEachBlock(const OpContext& op, const MatrixSpec& spec, Lowering& lowering,
                    FunctionRef<bool(std::span<const float>)> visit) {
  return ConstantReader::With(lowering, op, *spec.weights, [&](const ConstantReader& reader) {
    std::array<float, kStripSteps + kSpareBytes / sizeof(float)> room{};
    const int depth = spec.segment_length;
    for (int step = 0; step < depth; step += kStripSteps) {
      const std::span weights(room.data(), std::min(kStripSteps, depth - step));
      for (int column = 0; column < spec.columns; ++column) {
        reader.Reals(column * depth + step, 1, weights);
        if (!visit(weights)) return;
      }
    }
  });
}

// Or kAbsent, for a matrix that is plainly dense.
int CountNonZeros(const OpContext& op, const MatrixSpec& spec, Lowering& lowering) {
  const auto fill = [&](std::byte* out) {
    int& found = *reinterpret_cast<int*>(out) = 0;
    int seen = 0;
    return ForEachBlock(op, spec, lowering, [&](std::span<const float> weights) {
      seen += static_cast<int>(weights.size());
      for (const float weight : weights) found += weight != 0 ? 1 : 0;
      if (seen >= kSample && found > seen - seen / 4) found = kAbsent;
      return found != kAbsent;
    });
  };
  const std::byte* count = PackedWeights(lowering, op, *spec.weights,
                                         Variant(Packing::kNonZeroCount), sizeof(int), fill);
  return count == nullptr ? kAbsent : *reinterpret_cast<const int*>(count);
}

class SparseLayer final : public Layer {
 public:
  SparseLayer(const OpContext& op, const MatrixSpec& spec, int non_zeros, int unit,
              const Epilogue& epilogue, Lowering& lowering)
      : unit_(unit) {
    const int count = spec.input->count() / spec.segment_length;
    const uint64_t entry_bytes = uint64_t{sizeof(NonZero)} * non_zeros;
    weight_bytes = entry_bytes + 1ULL * DivideUp(spec.segment_length, kStripSteps) * spec.columns;
    const auto fill = [&](std::byte* out) {
      auto* entry = reinterpret_cast<NonZero*>(out);
      auto* counts = reinterpret_cast<uint8_t*>(out + entry_bytes);
      return ForEachBlock(op, spec, lowering, [&](std::span<const float> weights) {
        const NonZero* const first = entry;
        for (int step = 0; step < std::ssize(weights); ++step) {
          if (weights[step] != 0) *entry++ = {step, weights[step]};
        }
        *counts++ = entry - first;
        return true;
      });
    };
    if (const std::byte* packed = PackedWeights(lowering, op, *spec.weights,
                                                Variant(Packing::kSparse), weight_bytes, fill)) {
      matrix_ = {reinterpret_cast<const uint8_t*>(packed + entry_bytes),
                 reinterpret_cast<const NonZero*>(packed)};
    }
    args_ = {.a_stride = sizeof(float) * spec.segment_length,
             .steps = spec.segment_length,
             .columns = spec.columns,
             .bias = PackBias(lowering, op, *spec.input, *spec.weights, spec.bias, spec.columns),
             .residual = {.columns = epilogue.residual_columns},
             .finish = epilogue.finish,
             .out_stride = size_t{1} * spec.columns * epilogue.finish.element_size()};

    rows = count / unit;
    row_bytes = unit * args_.out_stride;
    inputs = {{lowering.Read(*spec.input), unit * args_.a_stride}};
    epilogue.AddResidualInput(*this, unit);
    grain = DivideUp(kMostStripRows * 2 / 3, unit);
    scratch_bytes = SparseScratchBytes(spec.columns);
    cost = (0.6 * non_zeros + 2.0 * (spec.segment_length + spec.columns)) * count;
  }

  void Run(const Job& job) const override {
    MultiplySparse(BoundToRows(args_, *this, job), matrix_, job.rows.size() * unit_, job.scratch);
  }

 private:
  int unit_;
  SparseMatrix matrix_{};
  GemmArgs args_;
};

}  // namespace

std::optional<int> AddSparse(const OpContext& op, const MatrixSpec& spec, int unit,
                             const Epilogue& epilogue, Lowering& lowering) {
  const double most =
      kMostDensity * spec.weights->count() - kTransposeCost * (spec.segment_length + spec.columns);
  if (spec.weights->type() != Type::kFloat32 || spec.packing != Packing::kRows ||
      spec.columns < 4 || spec.input->count() / spec.segment_length < kLeastRows || most < 0) {
    return std::nullopt;
  }
  const int non_zeros = CountNonZeros(op, spec, lowering);
  if (non_zeros == kAbsent || non_zeros > most) return std::nullopt;
  return lowering.Add<SparseLayer>(op, spec, non_zeros, unit, epilogue, lowering);
}

}  // namespace flatrun::simd
