// Combines the elements along a set of axes.

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/op.h"
#include "kernels/ops/reduce/accumulate.h"

namespace flatrun {
namespace {

// Combines `count` numbers into the first, by halves, so that each call has many to work on.
void Fold(BinaryLoop combine, size_t size, std::byte* values, int count) {
  for (; count > 1; count -= count / 2) {
    combine(values, values + (count - count / 2) * size, count / 2);
  }
}

template <typename T>
void DivideEach(std::byte* values, int count, int divisor) {
  for (T& value : std::span(reinterpret_cast<T*>(values), count)) value /= divisor;
}

struct Reduce {
  const Combiner* combiner;
  TypeSet types;
  Reduction reduction;
  Shape kept;  // The input's shape, with 1 for each reduced axis.

  Signature signature() const {
    return {{{{"input", types}, {"axes", kIndexTypes, kReadInPrepare}}}};
  }

  Description description() const { return &reduction; }

  Status Prepare(OpContext& op) {
    const auto [input, axes] = op.inputs<2>();
    FLATRUN_TRY(ExpectAlike(input, op.output(0)));
    reduction.axes = 0;
    // As in LiteRT, a scalar is its own result whatever the axes.
    for (int i = 0; i < axes.count() && input.rank() > 0; ++i) {
      FLATRUN_TRY_ASSIGN(const int axis, ResolveAxis(input.rank(), axes.IndexAt(i)));
      reduction.axes |= 1U << axis;
    }
    Shape squeezed;
    kept = {};
    for (int axis = 0; axis < input.rank(); ++axis) {
      kept.Append(HasAxis(reduction.axes, axis) ? 1 : input.dim(axis));
      if (!HasAxis(reduction.axes, axis)) squeezed.Append(input.dim(axis));
    }
    op.RequestScratch(uint64_t{SizeOf(AccumulatorFor(combiner, input))} * Count(kept));
    const bool keeps_dims = op.options<schema::ReducerOptions>().keep_dims();
    return op.SetOutput(0, input.type(), keeps_dims ? kept : squeezed);
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    Tensor& output = op.output(0);
    const Domain domain = AccumulatorFor(combiner, input);
    const size_t size = SizeOf(domain);
    const BinaryLoop combine = combiner->loops.For(domain);
    std::byte* totals = op.scratch();
    combiner->Start(domain, input.type(), /*finite=*/input.count() == 0, totals, output.count());

    Block block;
    const Walk walk = Walk::Broadcasting(input.dims(), {kept});
    const bool folds_rows = walk.row().steps[0] == 0;
    FLATRUN_TRY(ForEachPiece(op, walk, input.count(), [&](const Piece& piece) {
      if (piece.starts_block()) Widen(domain, input, piece.block_first, piece.block_count, &block);
      std::byte* values = reinterpret_cast<std::byte*>(&block) + piece.position * size;
      if (folds_rows) Fold(combine, size, values, piece.count);
      combine(totals + piece.at[0] * size, values, folds_rows ? 1 : piece.count);
      return Ok();
    }));

    // The mean of no floats is 0 / 0, and that of no integers stays 0.
    const bool averages = reduction.kind == Reduction::kMean;
    if (averages && output.count() > 0 && (input.count() > 0 || domain != Domain::kInteger)) {
      const auto divide = domain == Domain::kDouble ? DivideEach<double> : DivideEach<int64_t>;
      divide(totals, output.count(), input.count() / output.count());
    }
    Narrow(domain, output, 0, output.count(), totals);
    return Ok();
  }
};

constexpr TypeSet kSummedTypes = {kOrderedTypes, kComplexTypes, Type::kBool};
constexpr TypeSet kComparedTypes = {kOrderedTypes, Type::kBool};

}  // namespace

FLATRUN_OP(SUM, Reduce{&kSum, kSummedTypes, {Reduction::kSum}});
FLATRUN_OP(MEAN, Reduce{&kSum, kOrderedTypes, {Reduction::kMean}});
FLATRUN_OP(REDUCE_PROD, Reduce{&kProduct, kSummedTypes, {Reduction::kProduct}});
FLATRUN_OP(REDUCE_MAX, Reduce{&kMaximum, kComparedTypes, {Reduction::kMaximum}});
FLATRUN_OP(REDUCE_MIN, Reduce{&kMinimum, kComparedTypes, {Reduction::kMinimum}});
FLATRUN_OP(REDUCE_ANY, Reduce{&kMaximum, Type::kBool, {Reduction::kMaximum}});
FLATRUN_OP(REDUCE_ALL, Reduce{&kMinimum, Type::kBool, {Reduction::kMinimum}});

}  // namespace flatrun
