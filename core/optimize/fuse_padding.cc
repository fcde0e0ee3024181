// conv(pad(x)) -> conv(x) with more padding of its own, if zeros are added to rows and columns
// alone.
#include "core/optimize/rewrite.h"
#include "schema/codes_generated.h"

namespace flatrun {

Rewrite FusePadding(const Dataflow& flow, const Operation& operation) {
  if (operation.op != schema::BuiltinOperator_CONV_2D &&
      operation.op != schema::BuiltinOperator_DEPTHWISE_CONV_2D) {
    return Skip("it is no convolution");
  }
  const Operation* pad = flow.Producer(operation.inputs[0]);
  if (pad == nullptr || pad->op != schema::BuiltinOperator_PAD ||
      (pad->inputs.size() > 2 && pad->inputs[2] != kAbsent) ||
      !flow.StoreAlike(pad->inputs[0], pad->outputs[0])) {
    return Skip("its input is not padded with zeros");
  }
  const Padding& padding = *pad->As<Padding>();
  for (const int axis : {0, 3}) {
    if (padding.before[axis] + padding.after[axis] > 0) return Skip("another axis is padded");
  }
  Operation fused = operation;
  fused.inputs[0] = pad->inputs[0];
  fused.padding[0] += padding.before[1];
  fused.padding[1] += padding.before[2];
  return {nullptr, flow.IndexOf(operation), fused};
}

}  // namespace flatrun
