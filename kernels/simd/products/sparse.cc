#include "kernels/simd/products/sparse.h"

#include <algorithm>
#include <array>

#include "kernels/simd/micro/target.h"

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
void ForEachBlock(const StoredWeights& stored, const MatrixShape& shape,
                  FunctionRef<bool(std::span<const float>)> visit) {
  std::array<float, kStripSteps + kSpareBytes / sizeof(float)> room{};
  const int depth = shape.segment_length;
  for (int step = 0; step < depth; step += kStripSteps) {
    const std::span weights(room.data(), std::min(kStripSteps, depth - step));
    for (int column = 0; column < shape.columns; ++column) {
      stored.Reals(column * depth + step, 1, weights);
      if (!visit(weights)) return;
    }
  }
}

// Or kAbsent, for a matrix that is plainly dense.
int CountNonZeros(const StoredWeights& stored, const MatrixShape& shape, Lowering& lowering) {
  struct NonZeroCount {
    MatrixShape shape;
  };
  return stored.Remember(NonZeroCount{shape}, lowering, [&] {
    int found = 0, seen = 0;
    ForEachBlock(stored, shape, [&](std::span<const float> weights) {
      seen += static_cast<int>(weights.size());
      for (const float weight : weights) found += weight != 0 ? 1 : 0;
      if (seen >= kSample && found > seen - seen / 4) found = kAbsent;
      return found != kAbsent;
    });
    return found;
  });
}

class SparseLayer final : public Layer {
 public:
  SparseLayer(const OpContext& op, const MatrixSpec& spec, int non_zeros, int unit,
              const Epilogue& epilogue, Lowering& lowering)
      : unit_(unit) {
    const int count = static_cast<int>(spec.rows);
    const uint64_t entry_bytes = uint64_t{sizeof(NonZero)} * non_zeros;
    weight_bytes =
        entry_bytes + 1ULL * DivideUp(spec.shape.segment_length, kStripSteps) * spec.shape.columns;
    const StoredWeights stored(op, *spec.weights, lowering.subgraph());
    const auto fill = [&](std::byte* out) {
      auto* entry = reinterpret_cast<NonZero*>(out);
      auto* counts = reinterpret_cast<uint8_t*>(out + entry_bytes);
      const auto append = [&](std::span<const float> weights) {
        const NonZero* const first = entry;
        for (int step = 0; step < std::ssize(weights); ++step) {
          if (weights[step] != 0) *entry++ = {step, weights[step]};
        }
        *counts++ = entry - first;
        return true;
      };
      return stored.With(lowering, [&] { ForEachBlock(stored, spec.shape, append); });
    };
    struct NonZeros {
      MatrixShape shape;
    };
    if (const std::byte* packed =
            lowering.Packed({stored.Source(lowering), NonZeros{spec.shape}}, weight_bytes, fill)) {
      matrix_ = {reinterpret_cast<const uint8_t*>(packed + entry_bytes),
                 reinterpret_cast<const NonZero*>(packed)};
    }
    args_ = {
        .a_stride = sizeof(float) * spec.shape.segment_length,
        .steps = spec.shape.segment_length,
        .columns = spec.shape.columns,
        .bias = PackBias(lowering, op, *spec.input, *spec.weights, spec.bias, spec.shape.columns),
        .residual = {.columns = epilogue.residual_columns},
        .finish = epilogue.finish,
        .out_stride = size_t{1} * spec.shape.columns * epilogue.finish.element_size()};

    rows = count / unit;
    row_bytes = unit * args_.out_stride;
    inputs = {{lowering.Read(*spec.input), unit * args_.a_stride}};
    epilogue.AddResidualInput(*this, unit);
    grain = DivideUp(MostStripRows(CurrentTarget().lanes) * 2 / 3, unit);
    scratch_bytes = SparseScratchBytes(spec.shape.columns, CurrentTarget().lanes);
    cost = (0.6 * non_zeros + 2.0 * (spec.shape.segment_length + spec.shape.columns)) * count;
  }

  void Run(const Job& job) const override {
    CurrentTarget().MultiplySparse(BoundToRows(args_, *this, job), matrix_, job.rows.size() * unit_,
                                   job.scratch);
  }

 private:
  int unit_;
  SparseMatrix matrix_{};
  GemmArgs args_;
};

}  // namespace

std::optional<int> AddSparse(const OpContext& op, const MatrixSpec& spec, int unit,
                             const Epilogue& epilogue, Lowering& lowering) {
  const double most = kMostDensity * spec.weights->count() -
                      kTransposeCost * (spec.shape.segment_length + spec.shape.columns);
  const StoredWeights stored(op, *spec.weights, lowering.subgraph());
  // Integers take less room as they are.
  if (!kFloatTypes.Has(stored.tensor().type()) || spec.shape.order != MatrixShape::kByColumns ||
      spec.shape.columns < 4 || most < 0) {
    return std::nullopt;
  }
  // Even for a few rows: once the weights are packed in place, counting them is slow.
  const int non_zeros = CountNonZeros(stored, spec.shape, lowering);
  if (non_zeros == kAbsent || non_zeros > most || spec.rows < kLeastRows) return std::nullopt;
  return lowering.Add<SparseLayer>(op, spec, non_zeros, unit, epilogue, lowering);
}

}  // namespace flatrun::simd
