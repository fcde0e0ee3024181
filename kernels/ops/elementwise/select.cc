// output = condition ? x : y.

#include <cstring>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/domain.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

bool SameScale(const Tensor& a, const Tensor& b) {
  return a.quantization().scale() == b.quantization().scale() &&
         a.quantization().zero_point() == b.quantization().zero_point();
}

struct Select {
  static constexpr Signature kSignature = {
      {{{"condition", Type::kBool}, {"x", kByteSizedTypes}, {"y", kByteSizedTypes}}}};
  bool picks_rows;  // A condition of rank 1 goes with the first axis, not with the last.
  bool rescales;
  Shape condition_shape;
  Elementwise elementwise = {Function::kSelect};

  Description description() const { return &elementwise; }

  Status Prepare(OpContext& op) {
    const auto [condition, x, y] = op.inputs<3>();
    const Tensor& output = op.output(0);
    FLATRUN_TRY(ExpectAlike(x, output));
    FLATRUN_TRY(ExpectAlike(y, output));
    rescales = IsScaled(output) && !(SameScale(x, output) && SameScale(y, output));
    condition_shape = condition.shape();
    while (picks_rows && condition.rank() == 1 && condition_shape.rank() < x.rank()) {
      condition_shape.Append(1);
    }
    elementwise = {condition_shape == condition.shape() ? Function::kSelect : Function::kOther};
    FLATRUN_TRY_ASSIGN(const Shape values, BroadcastShapes(x.dims(), y.dims()));
    FLATRUN_TRY_ASSIGN(const Shape shape, BroadcastShapes(condition_shape, values));
    return op.SetOutput(0, x.type(), shape);
  }

  Status Run(OpContext& op) const {
    const auto [condition, x, y] = op.inputs<3>();
    Tensor& output = op.output(0);
    const size_t size = output.element_size();
    const Walk walk = Walk::Broadcasting(output.dims(), {condition_shape, x.dims(), y.dims()});
    const Walk::Offsets& steps = walk.row().steps;
    return ForEachPiece(op, walk, output.count(), [&](const Piece& piece) {
      const uint8_t* holds = condition.data<uint8_t>() + piece.at[0];
      const std::byte *xs = x.bytes() + piece.at[1] * size, *ys = y.bytes() + piece.at[2] * size;
      const int first = piece.block_first + piece.position, holds_step = steps[0];
      const size_t x_step = steps[1] * size, y_step = steps[2] * size;
      std::byte* out = output.bytes() + first * size;
      for (int i = 0; i < piece.count; ++i, out += size) {
        const bool takes_x = holds[i * holds_step] != 0;
        const std::byte* chosen = takes_x ? xs + i * x_step : ys + i * y_step;
        if (size == 4) {
          std::memcpy(out, chosen, 4);
        } else if (!rescales) {
          for (size_t byte = 0; byte < size; ++byte) out[byte] = chosen[byte];
        } else {
          const Tensor& source = takes_x ? x : y;
          float real = 0;
          Widen(Domain::kFloat, source, (chosen - source.bytes()) / size, 1, &real);
          Narrow(Domain::kFloat, output, first + i, 1, &real);
        }
      }
      return Ok();
    });
  }
};

}  // namespace

FLATRUN_OP(SELECT, Select{.picks_rows = true});
FLATRUN_OP(SELECT_V2, Select{});
FLATRUN_OP(STABLEHLO_SELECT, Select{});

}  // namespace flatrun
