#include "kernels/ops/layers/workspace.h"

#include <algorithm>

#include "kernels/ops/common/lanes.h"

namespace flatrun {

void RequestWorkspace(OpContext& op, Type type, std::initializer_list<const Tensor*> tensors,
                      int64_t extra) {
  // Core refuses this much already, and the size in bytes cannot wrap.
  uint64_t count = std::min<uint64_t>(extra, UINT32_MAX);
  for (const Tensor* tensor : tensors) count += tensor->type() == type ? 0 : tensor->count();
  op.RequestScratch(count * (BitsOf(type) / 8));
}

void StoreRounded(std::span<float> values, Tensor& output) {
  if (output.type() == Type::kFloat32) return;
  if (kIntegerTypes.Has(output.type())) {
    MapLanes(values.data(), values.data(), values.size(), [](Lanes<float> x) {
      return x + __builtin_elementwise_copysign(Lanes<float>(0.5F), x);
    });
  }
  WriteElements(output, 0, values);
}

}  // namespace flatrun
