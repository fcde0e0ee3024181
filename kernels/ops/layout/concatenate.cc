// Operators that join their inputs along an axis: one that they have, or a new one.

#include <algorithm>
#include <array>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/common/reals.h"
#include "kernels/ops/op.h"
#include "kernels/ops/reduce/along_axis.h"

namespace flatrun {
namespace {

struct Joint {
  int64_t axis;
  bool is_new;
};

Result<Joint> ConcatenationJoint(const OpContext& op) {
  const auto& options = op.options<schema::ConcatenationOptions>();
  if (const auto activation = options.fused_activation_function()) {
    return Unsupported("it has the fused activation {}",
                       schema::EnumNameActivationFunctionType(activation));
  }
  return Joint{options.axis(), op.input(0).rank() == 0};
}

Result<Joint> PackJoint(const OpContext& op) {
  const auto& options = op.options<schema::PackOptions>();
  if (options.values_count() != op.input_count()) {
    return Invalid("values_count is {}, but it has {} inputs", options.values_count(),
                   op.input_count());
  }
  return Joint{options.axis(), true};
}

Result<Joint> HloJoint(const OpContext& op) {
  return Joint{op.options<schema::StablehloConcatenateOptions>().dimension(), false};
}

bool NeedsRescaling(const Tensor& input, const Tensor& output) {
  const Quantization &from = input.quantization(), &to = output.quantization();
  return from.scales.size() == 1 && to.scales.size() == 1 && kQuantizedTypes.Has(input.type()) &&
         (from.scale() != to.scale() || from.zero_point() != to.zero_point());
}

void Rescale(const Tensor& input, const Runs& runs, Tensor& output) {
  std::array<float, kBlockSize> block;
  for (int run = 0; run < runs.count; ++run) {
    for (int done = 0, count = 0; done < runs.length; done += count) {
      count = std::min(kBlockSize, runs.length - done);
      const std::span reals(block.data(), count);
      ReadReals(input, run * runs.from_step + done, reals);
      WriteReals(output, runs.to + run * runs.to_step + done, reals);
    }
  }
}

struct Join {
  static constexpr Signature kSignature = {{{{"inputs", kValueTypes, kRepeated}}}};
  Result<Joint> (*read_joint)(const OpContext& op);
  AlongAxis along;  // Of the output.
  bool rescales;

  Description description() const { return &along; }

  Status Prepare(OpContext& op) {
    const Tensor& first = op.input(0);
    FLATRUN_TRY_ASSIGN(const Joint joint, read_joint(op));
    FLATRUN_TRY_ASSIGN(const int axis,
                       ResolveAxis(first.rank() + (joint.is_new ? 1 : 0), joint.axis));
    const int past_axis = joint.is_new ? axis : axis + 1;
    const Dims outer = first.dims().first(axis), inner = first.dims().subspan(past_axis);
    int64_t extent = 0;
    rescales = false;
    for (int i = 0; i < op.input_count(); ++i) {
      const Tensor& input = op.input(i);
      FLATRUN_TRY(ExpectSameType(first, input));
      if (input.rank() != first.rank() || !SameDims(input.dims().first(axis), outer) ||
          !SameDims(input.dims().subspan(past_axis), inner)) {
        return Invalid("{} and {} cannot be joined along axis {}", first, input, axis);
      }
      extent += joint.is_new ? 1 : input.dim(axis);
      rescales |= NeedsRescaling(input, op.output(0));
    }
    FLATRUN_TRY(op.SetOutput(0, first.type(), {outer, extent, inner}));
    along = AlongAxis::Of(op.output(0).dims(), axis);
    return Ok();
  }

  Status Run(OpContext& op) const {
    Tensor& output = op.output(0);
    const int rows = along.outer;
    Mover mover(op, output);
    for (int i = 0, to = 0; i < op.input_count() && output.count() > 0; ++i) {
      const Tensor& input = op.input(i);
      const int length = input.count() / rows;
      const Runs runs = {0, to, length, rows, length, output.count() / rows};
      if (rescales && length > 0 && NeedsRescaling(input, output)) {
        Rescale(input, runs, output);
      } else {
        mover.Copy(input, runs);
      }
      to += length;
    }
    return mover.Finish();
  }
};

}  // namespace

FLATRUN_OP(CONCATENATION, Join{ConcatenationJoint});
FLATRUN_OP(PACK, Join{PackJoint});
FLATRUN_OP(STABLEHLO_CONCATENATE, Join{HloJoint});

}  // namespace flatrun
