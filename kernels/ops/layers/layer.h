#pragma once

#include <cstdint>
#include <span>

#include "core/runtime/op_context.h"
#include "kernels/ops/common/activation.h"

namespace flatrun {

constexpr TypeSet kLayerInputTypes = {kFloatTypes, kQuantizedTypes};
constexpr TypeSet kWeightTypes = {kLayerInputTypes, kSubByteTypes};
constexpr TypeSet kBiasTypes = {kFloatTypes, Type::kInt32, Type::kInt64};

// One run's operands as real numbers of type T.
template <typename T>
struct LayerData {
  const T* input;
  T* sums;   // Shaped like the output. They start at the bias.
  T* spare;  // As many as Layer::spare_count.
  // A run of the weights, of up to Layer::weights_at_once. It lasts until the next call.
  const T* Weights(int first, int count) const;

  const OpContext& op;
  const Tensor& weights;
  T* weight_room;
};

// output = activation(bias + sums of input * weights): all that convolutions and matrix products
// share, which is all but which input meets which weight. Quantised layers are computed on the real
// numbers in double, whose error is far below a step; others in float, dynamic-range ones too.
struct Layer {
  // The node's inputs by position. The bias may be absent.
  int input = 0, weights = 1, bias = 2;
  int unit_axis = 0;  // The axis of the weights that the output's last axis follows.
  Activation activation;
  int64_t spare_count = 0;
  int weights_at_once = INT32_MAX;
  // How many terms the kernel adds to a sum one at a time. Many would drift in float.
  int terms_in_turn = 1;

  // Checks the types, the quantisation and the bias, and sets the output.
  Status Prepare(OpContext& op, const Shape& shape) const;

  // Calls `accumulate` with a LayerData of float or of double, unless the output is empty.
  template <typename Accumulate>
  Status Run(OpContext& op, Accumulate accumulate) const {
    if (op.output(0).count() == 0) return Ok();
    if (NeedsDouble(op)) return RunAs<double>(op, accumulate);
    return RunAs<float>(op, accumulate);
  }

 private:
  bool NeedsDouble(const OpContext& op) const;
  template <typename T>
  Status RunAs(OpContext& op, FunctionRef<Status(const LayerData<T>&)> accumulate) const;
};

}  // namespace flatrun
