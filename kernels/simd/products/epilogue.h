#pragma once

#include <optional>

#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// What a convolution or a matrix product does to its results while they are in registers. It may be
// the start of the Map that reads them: an addition of another tensor, and then an activation. The
// rest of that Map follows in the same chain, while they are in cache.
struct Epilogue {
  void Define(Lowering& lowering, int value) const { lowering.Define(*output, {value, coding}); }
  // Makes the residual, if there is one, the layer's second input.
  void AddResidualInput(Layer& layer, int pixels_in_row) const;

  const Tensor* output = nullptr;
  Coding coding;
  Finish finish;
  int residual = kAbsent;  // A value of floats.
  int residual_columns = 0;
};

// How much a layer can take: activations that are the same for all channels, any, or an addition
// too.
enum class Fuse : uint8_t { kUniform, kActivations, kActivationsAndAdd };

// Nothing, if the node has been postponed until what is added to it exists.
std::optional<Epilogue> TakeEpilogue(const OpContext& op, Activation activation, Fuse fuse,
                                     Lowering& lowering);

}  // namespace flatrun::simd
