#pragma once

// A layer's weights and bias as real numbers. The plain and the tuned kernels both read them here.

#include <span>

#include "core/runtime/op_context.h"

namespace flatrun {

// Whether uint8 weights beside a float input hold signed bytes. Those of the oldest dynamic-range
// files do, which have one scale and a zero point of 0; any others are unsigned.
bool HoldsSignedBytes(const Tensor& weights);

// ReadReals, for weights beside a float input.
template <typename T>
void ReadHybridWeights(const OpContext& op, const Tensor& weights, int first, std::span<T> out);

// Whether an integer bias counts steps of its own scale. Else a step is the input's scale times
// that of the unit's weights, whatever the file says.
bool BiasHasOwnScale(const Tensor& weights, const Tensor& bias);

// One value for each unit. A bias of one element serves them all.
template <typename T>
void ReadBias(const Tensor& input, const Tensor& weights, const Tensor& bias, std::span<T> out);

}  // namespace flatrun
