#pragma once

#include <optional>

#include "kernels/ops/common/window.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// The nodes after a convolution or a matrix product that it takes over, on its results in
// registers: an ADD of another tensor, and then an activation.
struct Epilogue {
  // Defines the last node's output as the layer's value.
  void Define(Lowering& lowering, int value) const { lowering.Define(*output, {value, coding}); }
  // Makes the residual, if there is one, the layer's second input.
  void AddResidualInput(Layer& layer, int pixels_in_row) const;

  const Tensor* output = nullptr;
  Coding coding;
  Finish finish;
  int residual = kAbsent;  // A value of floats.
  int residual_columns = 0;
};

// How much a layer can take: activations that are the same for all channels, any, or an ADD too.
enum class Fuse : uint8_t { kUniform, kActivations, kActivationsAndAdd };

// Nothing, if the node has been postponed until what is added to it exists.
std::optional<Epilogue> TakeEpilogue(const OpContext& op, Activation activation, Fuse fuse,
                                     Lowering& lowering);

// What a convolution should read in place of `input`: if that is a PAD of rows and columns, the
// tensor before it, and the windows take on the padding.
const Tensor* LookThroughPad(const Tensor& input, Window& rows, Window& columns,
                             Lowering& lowering);

// The input rows that a range of output rows reads, where both are numbered on through the batch.
Range RowsRead(const Window& rows, Range output_rows);

}  // namespace flatrun::simd
