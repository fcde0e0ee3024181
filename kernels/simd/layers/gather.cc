// GATHER with constant indices, as in a shuffle of channels or of windows. Any others may be out of
// range, which only a plain kernel can report in a run.

#include "kernels/ops/index/gather.h"

#include <algorithm>

#include "kernels/ops/index/coordinates.h"
#include "kernels/simd/layers/recode.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

// A row is one slice. A line is all the slices that one line of the input is picked for.
class GatherLayer final : public Layer {
 public:
  GatherLayer(int value, const GatherGeometry& gather, const int32_t* indices, size_t element_size)
      : gather_(gather), indices_(indices) {
    rows = gather.rows * gather.picks;
    row_bytes = gather.slice * element_size;
    inputs = {{value, gather.extent * row_bytes}};
    cost = (4 + 0.2 * static_cast<double>(row_bytes)) * rows;
  }

  Range InputRows(int /*input*/, Range output_rows) const override {
    return {output_rows.begin / gather_.picks, DivideUp(output_rows.end, gather_.picks)};
  }

  void Run(const Job& job) const override {
    for (int row = job.rows.begin, count = 0; row < job.rows.end; row += count) {
      const int line = row / gather_.picks, first = row % gather_.picks;
      count = std::min(gather_.picks - first, job.rows.end - row);
      CurrentTarget().PickRuns(job.input(0, line * inputs[0].row_bytes),
                               indices_ + line / gather_.rows_per_batch * gather_.picks + first,
                               job.output(row * row_bytes), count, row_bytes);
    }
  }

 private:
  GatherGeometry gather_;
  const int32_t* indices_;
};

const char* DeclineGather(const OpContext& op, const Subgraph& subgraph) {
  return IsConstant(op, subgraph, 1) ? DeclineRescaled(op, subgraph)
                                     : "its indices are not constant";
}

void LowerGather(const OpContext& op, Lowering& lowering) {
  const GatherGeometry& gather = *op.description().As<GatherGeometry>();
  const Tensor& indices = op.input(1);
  struct Checked {
    int extent;
  };
  lowering.Constant(indices);
  const std::byte* checked = lowering.Packed(
      {lowering.SourceOf(op), Checked{gather.extent}}, 4ULL * indices.count(), [&](std::byte* out) {
        const std::span positions(reinterpret_cast<int*>(out), indices.count());
        // A limit leaves the node to its plain kernel.
        return FlattenCoordinates(indices, {&gather.extent, 1}, positions).ok()
                   ? Ok()
                   : OverLimit("an index is out of range");
      });
  const auto [value, coding] = lowering.Find(op.input(0));
  lowering.Define(op.output(0), {lowering.Add<GatherLayer>(
                                     value, gather, reinterpret_cast<const int32_t*>(checked),
                                     coding.element_size()),
                                 coding});
}

}  // namespace

const Rule kGatherRule = {DeclineGather, LowerGather, nullptr, /*keeps_coding=*/true};

}  // namespace flatrun::simd
