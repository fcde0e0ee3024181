// output[b] = lhs[b] x rhs[b], where the leading axes broadcast and either may be transposed.

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/walk.h"
#include "kernels/ops/layers/layer.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

struct BatchMatMul {
  static constexpr Signature kSignature = {{{{"lhs", kLayerInputTypes}, {"rhs", kWeightTypes}}}};
  MatMul sizes;
  Walk batches;  // Counts matrices of the two inputs and the output.
  Layer layer;

  Description description() const { return &sizes; }

  Status Prepare(OpContext& op) {
    const auto [lhs, rhs] = op.inputs<2>();
    auto& [batch, left, right, rows, depth, columns, adj_x, adj_y] = sizes;
    adj_x = op.options<schema::BatchMatMulOptions>().adj_x();
    adj_y = op.options<schema::BatchMatMulOptions>().adj_y();
    if (lhs.rank() < 2 || rhs.rank() < 2 ||
        lhs.dims().last(2)[adj_x ? 0 : 1] != rhs.dims().last(2)[adj_y ? 1 : 0]) {
      return Invalid("{} and {} do not hold matrices that multiply", lhs, rhs);
    }
    layer.unit_axis = rhs.rank() - (adj_y ? 2 : 1);
    rows = lhs.dims().last(2)[adj_x ? 1 : 0];
    depth = lhs.dims().last(2)[adj_x ? 0 : 1];
    columns = rhs.dim(layer.unit_axis);
    layer.spare_count = adj_x ? depth : 0;
    left = lhs.dims().first(lhs.rank() - 2);
    right = rhs.dims().first(rhs.rank() - 2);
    FLATRUN_TRY_ASSIGN(batch, BroadcastShapes(left, right));
    FLATRUN_TRY(layer.Prepare(op, {batch.dims(), rows, columns}));
    batches = Walk::Broadcasting(batch, {left, right, batch});
    return Ok();
  }

  Status Run(OpContext& op) const {
    const int rows = sizes.rows, depth = sizes.depth, columns = sizes.columns;
    return layer.Run(op, [&](const auto& data) {
      const auto* rhs = data.Weights(0, data.weights.count());
      return batches.ForEachRow([&](Walk::Offsets at) {
        for (int i = 0; i < batches.row().extent; ++i) {
          const auto matrix = [&](int which) { return at[which] + i * batches.row().steps[which]; };
          FLATRUN_TRY(Multiply(op, data.input + matrix(0) * rows * depth,
                               rhs + matrix(1) * depth * columns, data.spare,
                               data.sums + matrix(2) * rows * columns));
        }
        return Ok();
      });
    });
  }

  template <typename T>
  Status Multiply(const OpContext& op, const T* lhs, const T* rhs, T* column, T* sums) const {
    const int rows = sizes.rows, depth = sizes.depth, columns = sizes.columns;
    const bool adj_x = sizes.left_is_transposed;
    for (int row = 0; row < rows; ++row, sums += columns) {
      FLATRUN_TRY(op.Poll());
      for (int i = 0; adj_x && i < depth; ++i) column[i] = lhs[i * rows + row];
      const T* x = adj_x ? column : lhs + row * depth;
      if (sizes.right_is_transposed) {
        AddMatrixTimesVector(rhs, columns, depth, x, sums);
      } else {
        AddVectorTimesMatrix(x, rhs, depth, columns, columns, sums);
      }
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(BATCH_MATMUL, BatchMatMul{});

}  // namespace flatrun
