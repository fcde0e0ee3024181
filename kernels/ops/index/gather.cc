// Operators that pick slices of a tensor by index.

#include "kernels/ops/index/gather.h"

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/index/coordinates.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr Signature kParamsAndIndices = {{{{"params", kValueTypes}, {"indices", kIndexTypes}}}};

// output[b, o, i, ...] = params[b, o, indices[b, i], ...].
struct Gather : GatherGeometry {
  static constexpr Signature kSignature = kParamsAndIndices;

  const GatherGeometry* description() const { return this; }

  Status Prepare(OpContext& op) {
    const auto [params, indices] = op.inputs<2>();
    const auto& options = op.options<schema::GatherOptions>();
    FLATRUN_TRY_ASSIGN(const int axis, ResolveAxis(params.rank(), options.axis()));
    const int batch = options.batch_dims() + (options.batch_dims() < 0 ? indices.rank() : 0);
    if (batch < 0 || batch > axis || batch > indices.rank() ||
        !SameDims(params.dims().first(batch), indices.dims().first(batch))) {
      return Invalid("batch_dims {} does not fit {} and {}", options.batch_dims(), params, indices);
    }
    const Dims outer = params.dims().first(axis), inner = params.dims().subspan(axis + 1);
    const Dims picked = indices.dims().subspan(batch);
    rows = Count(outer);
    rows_per_batch = Count(outer.subspan(batch));
    picks = Count(picked);
    extent = params.dim(axis);
    slice = Count(inner);
    op.RequestScratch(uint64_t{sizeof(int)} * indices.count());
    return op.SetOutput(0, params.type(), {outer, picked, inner});
  }

  Status Run(OpContext& op) const {
    const auto [params, indices] = op.inputs<2>();
    if (op.output(0).count() == 0) return Ok();
    int* checked = op.scratch<int>();
    FLATRUN_TRY(FlattenCoordinates(indices, {&extent, 1}, {checked, checked + indices.count()}));
    Mover mover(op);
    for (int row = 0; row < rows; ++row) {
      mover.Copy(params, {row * extent * slice, row * picks * slice, slice, picks, slice, slice,
                          checked + row / rows_per_batch * picks});
    }
    return mover.Finish();
  }
};

// output[i, ...] = params[indices[i, 0], indices[i, 1], ...].
struct GatherNd {
  static constexpr Signature kSignature = kParamsAndIndices;
  Addressing addressing;

  Status Prepare(OpContext& op) {
    const auto [params, indices] = op.inputs<2>();
    FLATRUN_TRY_ASSIGN(addressing, Address(op, params.shape(), indices));
    return op.SetOutput(0, params.type(), addressing.slices);
  }

  Status Run(OpContext& op) const {
    const auto [params, indices] = op.inputs<2>();
    if (op.output(0).count() == 0) return Ok();
    FLATRUN_TRY_ASSIGN(const int* picks, addressing.Locate(op, indices));
    const int slice = addressing.slice_length;
    Mover mover(op);
    mover.Copy(params, {0, 0, slice, addressing.count, slice, slice, picks});
    return mover.Finish();
  }
};

}  // namespace

FLATRUN_OP(GATHER, Gather{});
FLATRUN_OP(GATHER_ND, GatherNd{});

}  // namespace flatrun
