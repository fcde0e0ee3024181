// Operators that reorder elements along axes by amounts that each run may change.

#include <algorithm>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// Reverses the first lengths[b] steps of each batch entry b.
struct ReverseSequence {
  static constexpr Signature kSignature = {{{{"input", kValueTypes}, {"lengths", kIndexTypes}}}};
  int sequence_axis, batch_axis;

  Status Prepare(OpContext& op) {
    const auto [input, lengths] = op.inputs<2>();
    const auto& options = op.options<schema::ReverseSequenceOptions>();
    FLATRUN_TRY_ASSIGN(sequence_axis, ResolveAxis(input.rank(), options.seq_dim()));
    FLATRUN_TRY_ASSIGN(batch_axis, ResolveAxis(input.rank(), options.batch_dim()));
    if (sequence_axis == batch_axis) return Invalid("seq_dim and batch_dim are the same axis");
    if (lengths.count() != input.dim(batch_axis)) {
      return Invalid("{} must hold {} values", lengths, input.dim(batch_axis));
    }
    return op.SetOutput(0, input.type(), input.shape());
  }

  Status Run(OpContext& op) const {
    const auto [input, lengths] = op.inputs<2>();
    const Strides strides = StridesOf(input.dims());
    Mover mover(op);
    mover.CopyAll(input);
    for (int entry = 0; entry < lengths.count(); ++entry) {
      FLATRUN_TRY_ASSIGN(const int length,
                         CheckedIndex(lengths, entry, int64_t{input.dim(sequence_axis)} + 1));
      Walk walk;
      for (int axis = 0; axis < input.rank(); ++axis) {
        if (axis == sequence_axis) {
          walk.AddAxis(length, {-strides[axis], strides[axis]});
        } else if (axis != batch_axis) {
          walk.AddAxis(input.dim(axis), {strides[axis], strides[axis]});
        }
      }
      const int start = entry * strides[batch_axis];
      mover.Copy(input, walk, start + (length - 1) * strides[sequence_axis], start);
    }
    return mover.Finish();
  }
};

// output[(i + shift) mod n] = input[i]. The shifts of an axis that is named twice add up.
struct Roll {
  static constexpr Signature kSignature = {
      {{{"input", kValueTypes}, {"shifts", kIndexTypes}, {"axes", kIndexTypes}}}};

  static Status Prepare(OpContext& op) {
    const auto [input, shifts, axes] = op.inputs<3>();
    if (shifts.count() != axes.count()) return Invalid("{} does not match {}", shifts, axes);
    return op.SetOutput(0, input.type(), input.shape());
  }

  static Status Run(OpContext& op) {
    const auto [input, shifts, axes] = op.inputs<3>();
    std::array<int, kMaxRank> shift{};
    for (int i = 0; i < axes.count(); ++i) {
      FLATRUN_TRY_ASSIGN(const int axis, ResolveAxis(input.rank(), axes.IndexAt(i)));
      const int64_t size = std::max(input.dim(axis), 1);
      shift[axis] = static_cast<int>((shifts.IndexAt(i) % size + size + shift[axis]) % size);
    }
    const Strides strides = StridesOf(input.dims());
    Mover mover(op);
    // Along each axis, one part wraps round and one does not. Every choice of parts is a box.
    for (unsigned wrapping = 0; wrapping < 1U << input.rank(); ++wrapping) {
      Walk walk;
      for (int axis = 0; axis < input.rank(); ++axis) {
        const bool wraps = HasAxis(wrapping, axis);
        const int staying = input.dim(axis) - shift[axis];
        walk.start[wraps ? 0 : 1] += (wraps ? staying : shift[axis]) * strides[axis];
        walk.AddAxis(wraps ? shift[axis] : staying, {strides[axis], strides[axis]});
      }
      mover.Copy(input, walk);
    }
    return mover.Finish();
  }
};

}  // namespace

FLATRUN_OP(REVERSE_SEQUENCE, ReverseSequence{});
FLATRUN_CUSTOM_OP(FlexRoll, Roll{});

}  // namespace flatrun
