// output[b, o, i, ...] = params[b, o, indices[b, i], ...].

#include <cstring>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

struct Gather {
  static constexpr Signature kSignature = {
      {{{"params", kByteSizedTypes}, {"indices", kIndexTypes}}}};
  int rows, rows_per_batch, picks, extent;
  size_t slice_bytes;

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
    slice_bytes = Count(inner) * params.element_size();
    return op.SetOutput(0, params.type(), {outer, picked, inner});
  }

  Status Run(OpContext& op) const {
    const auto [params, indices] = op.inputs<2>();
    std::byte* out = op.output(0).bytes();
    for (int row = 0; row < rows; ++row) {
      for (int pick = 0; pick < picks; ++pick, out += slice_bytes) {
        const int64_t at = indices.IndexAt(row / rows_per_batch * picks + pick);
        if (!InRange(at, extent)) {
          return Invalid("indices {} holds {}, not in [0, {})", indices, at, extent);
        }
        std::memcpy(out, params.bytes() + (row * extent + at) * slice_bytes, slice_bytes);
      }
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(GATHER, Gather{});

}  // namespace flatrun
