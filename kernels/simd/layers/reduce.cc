#include "kernels/simd/layers/reduce.h"

#include <algorithm>

#include "kernels/simd/layers/recode.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

constexpr int kMostAbreast = 64;
// A chunk of about this many floats stays in L1 while its strips are folded.
constexpr int kChunk = 4096;

class ReduceLayer final : public Layer {
 public:
  ReduceLayer(int value, FoldShape shape, Fold::Op op, int divisor) {
    rows = shape.outer;
    row_bytes = shape.inner * sizeof(float);
    fold_ = {.op = op,
             .run_bytes = row_bytes,
             .place_step = shape.extent * row_bytes,
             .taps = static_cast<size_t>(shape.extent),
             .tap_step = row_bytes,
             .divisor = static_cast<float>(divisor)};
    inputs = {{value, fold_.place_step}};
    cost = 1.0 * rows * shape.extent * std::max(shape.inner, 6);
    batch_ = DivideUp(kChunk, shape.extent * shape.inner);
  }

  void Run(const Job& job) const override {
    for (int row = job.rows.begin; row < job.rows.end; row += batch_) {
      CurrentTarget().FoldPlaces(fold_, job.input(0, row * fold_.place_step),
                                 std::min(batch_, job.rows.end - row), job.output(row * row_bytes));
    }
  }

 private:
  Fold fold_;
  int batch_;
};

// How many neighbours along the axis to take side by side, so that they fill the strips best.
int ChooseAbreast(FoldShape shape) {
  const auto cost = [&](int abreast) {
    // The widest strip of FoldPlaces has four vectors.
    const auto strips = [](int floats) {
      return int64_t{DivideUp(floats, 4 * CurrentTarget().lanes)};
    };
    return shape.extent / abreast * strips(abreast * shape.inner) +
           2 * abreast * strips(shape.inner);
  };
  int best = 1;
  for (int abreast = 2; abreast <= kMostAbreast; ++abreast) {
    if (shape.extent % abreast == 0 && cost(abreast) < cost(best)) best = abreast;
  }
  return best;
}

void LowerReduce(const OpContext& op, Lowering& lowering) {
  const Tensor& input = op.input(0);
  const auto [kind, reduced] = *op.description().As<Reduction>();
  const Fold::Op fold = kind == Reduction::kMaximum   ? Fold::kGreatest
                        : kind == Reduction::kMinimum ? Fold::kLeast
                                                      : Fold::kSum;
  int value = lowering.Read(input), extent = 1, inner = 1;
  // Each run of reduced axes is folded by itself, from the innermost.
  for (int axis = input.rank() - 1; axis >= -1; --axis) {
    if (axis >= 0 && ((reduced >> axis & 1) != 0 || input.dim(axis) == 1)) {
      extent *= input.dim(axis);
      continue;
    }
    if (extent > 1) {
      value = AddReduction(lowering, value, {Count(input.dims().first(axis + 1)), extent, inner},
                           fold, kind == Reduction::kMean ? extent : 1);
    }
    extent = 1;
    if (axis >= 0) inner *= input.dim(axis);
  }
  lowering.DefineFromReals(op.output(0), value);
}

}  // namespace

int AddReduction(Lowering& lowering, int value, FoldShape shape, Fold::Op op, int divisor) {
  // A long or narrow axis is first folded in chunks. Those are rows that threads can share, and
  // that can follow the layer before while it is in cache.
  const int abreast = ChooseAbreast(shape), taps = shape.extent / abreast;
  int chunk_taps = std::clamp(kChunk / (abreast * shape.inner), std::min(taps, 32), taps);
  while (taps % chunk_taps != 0 && chunk_taps < kChunk) ++chunk_taps;
  if (taps % chunk_taps != 0) chunk_taps = taps;
  if (chunk_taps < shape.extent) {
    const FoldShape chunks = {shape.outer * (taps / chunk_taps), chunk_taps, abreast * shape.inner};
    value = lowering.Add<ReduceLayer>(value, chunks, op, 1);
    shape.extent /= chunk_taps;
  }
  return lowering.Add<ReduceLayer>(value, shape, op, divisor);
}

const Rule kReduceRule = {DeclineUncoded, LowerReduce};

}  // namespace flatrun::simd
