// batched[b * N + n, o, ...] = spaced[n, o * block + b - before, ...], for each position b within a
// block. SPACE_TO_BATCH_ND pads where that is outside, and BATCH_TO_SPACE_ND crops.

#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/layout/padding.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

struct SpaceAndBatch : SpaceBlocks {
  static constexpr Signature kSignature = {
      {{{"input", kValueTypes}, ShapingOperand("block_shape"), ShapingOperand("edges")}}};
  bool to_batch;

  const SpaceBlocks* description() const { return this; }

  Status Prepare(OpContext& op) {
    const Tensor& input = op.input(0);
    FLATRUN_TRY_ASSIGN(block, ReadList(op.input(1)));
    FLATRUN_TRY(block.Check());
    FLATRUN_TRY_ASSIGN(edges, ReadEdges(op.input(2), block.rank()));
    const int64_t positions = Count(block);
    bool fits = positions > 0 && block.rank() < input.rank();
    Shape shape = input.shape();
    for (int i = 0; fits && i < block.rank(); ++i) {
      const int64_t size = input.dim(i + 1), margin = int64_t{edges.before[i]} + edges.after[i];
      fits = to_batch ? (size + margin) % block[i] == 0 : size * block[i] >= margin;
      shape.Set(i + 1, to_batch ? (size + margin) / block[i] : size * block[i] - margin);
    }
    if (!fits || (!to_batch && input.dim(0) % positions != 0)) {
      return Invalid("block_shape {} and its edges do not fit {}", block, input);
    }
    shape.Set(0, to_batch ? input.dim(0) * positions : input.dim(0) / positions);
    return op.SetOutput(0, input.type(), shape);
  }

  Status Run(OpContext& op) const {
    const Tensor &input = op.input(0), &output = op.output(0);
    Mover mover(op);
    if (to_batch) mover.Fill(nullptr);
    const int positions = input.count() > 0 && output.count() > 0 ? Count(block) : 0;
    for (int position = 0; position < positions; ++position) {
      FLATRUN_TRY(op.Poll());
      mover.Copy(input,
                 to_batch ? WalkOf(position, input, output) : WalkOf(position, output, input));
    }
    return mover.Finish();
  }

  Walk WalkOf(int position, const Tensor& spaced, const Tensor& batched) const {
    const Strides space = StridesOf(spaced.dims()), batch = StridesOf(batched.dims());
    const Strides within = StridesOf(block);
    const auto directed = [this](int64_t in_space, int64_t in_batch) {
      return Walk::Offsets{static_cast<int>(to_batch ? in_space : in_batch),
                           static_cast<int>(to_batch ? in_batch : in_space)};
    };
    Walk walk;
    walk.AddAxis(spaced.dim(0), directed(space[0], batch[0]));
    int64_t space_start = 0, batch_start = position * spaced.dim(0) * batch[0];
    for (int i = 0; i < block.rank(); ++i) {
      const int64_t step = block[i], shift = position / within[i] % step - edges.before[i];
      const int64_t first = DivideUp(-shift, step), end = DivideUp(spaced.dim(i + 1) - shift, step);
      space_start += (first * step + shift) * space[i + 1];
      batch_start += first * batch[i + 1];
      walk.AddAxis(static_cast<int>(end - first), directed(step * space[i + 1], batch[i + 1]));
    }
    walk.AddAxis(space[block.rank()], {1, 1});
    walk.start = directed(space_start, batch_start);
    return walk;
  }
};

}  // namespace

FLATRUN_OP(SPACE_TO_BATCH_ND, SpaceAndBatch{{}, /*to_batch=*/true});
FLATRUN_OP(BATCH_TO_SPACE_ND, SpaceAndBatch{{}, /*to_batch=*/false});

}  // namespace flatrun
