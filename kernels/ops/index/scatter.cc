// Operators that put values at given indices of their output.

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/index/combine.h"
#include "kernels/ops/index/coordinates.h"
#include "kernels/ops/op.h"
#include "kernels/ops/reduce/along_axis.h"

namespace flatrun {
namespace {

constexpr Operand kIndices = {"indices", kIndexTypes}, kUpdates = {"updates", kCombinedTypes};

// output[indices[i, 0], indices[i, 1], ...] is combined with updates[i, ...]. It starts as a given
// tensor, or as zeros of a given shape.
struct ScatterNd {
  const Combiner* combiner;
  bool onto_tensor;
  Addressing addressing;

  Signature signature() const {
    if (onto_tensor) return {{{{"tensor", kCombinedTypes}, kIndices, kUpdates}}};
    return {{kIndices, kUpdates, ShapingOperand("shape")}};
  }
  const Tensor& indices(const OpContext& op) const { return op.input(onto_tensor ? 1 : 0); }
  const Tensor& updates(const OpContext& op) const { return op.input(onto_tensor ? 2 : 1); }

  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const Shape shape,
                       onto_tensor ? op.input(0).shape() : ReadList(op.input(2)));
    if (onto_tensor) FLATRUN_TRY(ExpectSameType(op.input(0), updates(op)));
    FLATRUN_TRY(op.SetOutput(0, updates(op).type(), shape));
    FLATRUN_TRY_ASSIGN(addressing, Address(op, shape, indices(op)));
    FLATRUN_TRY(addressing.slices.Check());
    if (updates(op).shape() == addressing.slices) return Ok();
    return Invalid("{} must have the shape {}", updates(op), addressing.slices);
  }

  Status Run(OpContext& op) const {
    Mover mover(op);
    onto_tensor ? mover.CopyAll(op.input(0)) : mover.Fill(nullptr);
    FLATRUN_TRY(mover.Finish());
    if (updates(op).count() == 0) return Ok();
    FLATRUN_TRY_ASSIGN(const int* places, addressing.Locate(op, indices(op)));
    const int length = addressing.slice_length;
    return Accumulate(op, combiner, addressing.count, [&](Tensor& totals) {
      for (int i = 0; i < addressing.count; ++i) {
        Combine(combiner, updates(op), i * length, totals, places[i] * length, length);
      }
      return Ok();
    });
  }
};

// The indices are one, a list of them, or a list of points. One value may serve for all.
struct SparseToDense {
  static constexpr Signature kSignature = {
      {kIndices, ShapingOperand("shape"), {"values", kValueTypes}, {"default", kValueTypes}}};
  int count;

  Status Prepare(OpContext& op) {
    const auto [indices, dims, values, fallback] = op.inputs<4>();
    if (indices.rank() > 2) return Invalid("{} must have rank 2 or less", indices);
    count = indices.rank() == 0 ? 1 : indices.dim(0);
    FLATRUN_TRY_ASSIGN(const Shape shape, ReadList(dims, indices.rank() == 2 ? indices.dim(1) : 1));
    if (values.rank() > 0 && values.shape() != Shape{count}) {
      return Invalid("{} must be a scalar or hold {} values", values, count);
    }
    FLATRUN_TRY(ExpectScalarLike(fallback, values));
    op.RequestScratch(uint64_t{sizeof(int)} * count);
    return op.SetOutput(0, values.type(), shape);
  }

  Status Run(OpContext& op) const {
    const Tensor& values = op.input(2);
    int* places = op.scratch<int>();
    FLATRUN_TRY(FlattenCoordinates(op.input(0), op.output(0).dims(), {places, places + count}));
    Mover mover(op);
    mover.Fill(&op.input(3));
    for (int i = 0; i < count; ++i) mover.Copy(values, {values.rank() == 0 ? 0 : i, places[i], 1});
    return mover.Finish();
  }
};

// output[o, d, i] = indices[o, i] == d ? on : off.
struct OneHot {
  static constexpr Signature kSignature = {{{{"indices", kIntegerTypes},
                                             ShapingOperand("depth"),
                                             {"on_value", kValueTypes},
                                             {"off_value", kValueTypes}}}};
  AlongAxis along;  // Of the output.

  Description description() const { return &along; }

  Status Prepare(OpContext& op) {
    const auto [indices, depths, on, off] = op.inputs<4>();
    FLATRUN_TRY(ExpectScalarLike(on, off));
    FLATRUN_TRY(ExpectScalarLike(off, on));
    FLATRUN_TRY_ASSIGN(const int depth, ReadInteger(depths));
    FLATRUN_TRY_ASSIGN(const int axis,
                       ResolveAxis(indices.rank() + 1, op.options<schema::OneHotOptions>().axis()));
    const Dims before = indices.dims().first(axis), after = indices.dims().subspan(axis);
    along = {axis, Count(before), depth, Count(after)};
    return op.SetOutput(0, on.type(), {before, depth, after});
  }

  Status Run(OpContext& op) const {
    const Tensor& indices = op.input(0);
    const int depth = along.extent, inner = along.inner;
    Mover mover(op);
    mover.Fill(&op.input(3));
    for (int i = 0; i < indices.count(); ++i) {
      const int64_t hot = indices.IndexAt(i);
      if (!InRange(hot, depth)) continue;
      const int to = (i / inner * depth + static_cast<int>(hot)) * inner + i % inner;
      mover.Copy(op.input(2), {.to = to, .length = 1});
    }
    return mover.Finish();
  }
};

}  // namespace

FLATRUN_OP(SCATTER_ND, ScatterNd{&kSum, false});
FLATRUN_CUSTOM_OP(FlexTensorScatterUpdate, ScatterNd{nullptr, true});
FLATRUN_CUSTOM_OP(FlexTensorScatterAdd, ScatterNd{&kSum, true});
FLATRUN_CUSTOM_OP(FlexTensorScatterMin, ScatterNd{&kMinimum, true});
FLATRUN_CUSTOM_OP(FlexTensorScatterMax, ScatterNd{&kMaximum, true});
FLATRUN_OP(SPARSE_TO_DENSE, SparseToDense{});
FLATRUN_OP(ONE_HOT, OneHot{});

}  // namespace flatrun
