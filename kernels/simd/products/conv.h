#pragma once

#include "kernels/ops/common/window.h"
#include "kernels/ops/layers/geometry.h"
#include "kernels/simd/products/dynamic_range.h"
#include "kernels/simd/products/product.h"

namespace flatrun::simd {

// A convolution with constant weights, and the ways in which it can run. Each Add function returns
// the value of the results.
struct Conv {
  int input_channels() const { return input->dims().back(); }
  int output_lines() const { return batch * planes.output * rows.output; }
  // An image of one row has the same bytes as one of one column.
  void SwapAxes() { std::swap(rows, columns); }

  const Tensor *input, *weights, *bias;
  Window planes, rows, columns;  // An image is a volume of one plane.
  int batch, groups, output_channels;
  bool has_outputs_last;     // In the filter, as a depthwise or a 3-D one has.
  bool has_integer_weights;  // In the file.
};

// Of a convolution or a transposed one.
inline const ConvGeometry& ConvGeometryOf(const OpContext& op) {
  return *op.description().As<ConvGeometry>();
}

// The input rows that a range of output rows reads, where both are numbered on through the batch.
Range RowsRead(const Window& rows, Range output_rows);

// The weights as a matrix whose rows are the patches of the input.
MatrixSpec MatrixOf(const Conv& conv);

// The input as a product in this arithmetic reads it. Floats that meet integers are quantised to
// `levels`; any other input has no `terms`.
QuantizedImages ReadImages(const Conv& conv, Arithmetic arithmetic, const Levels& levels,
                           Lowering& lowering);

int AddDirectConv(const OpContext& op, Conv conv, const Epilogue& epilogue, Lowering& lowering);

// For one output channel from each of at least four input channels.
int AddDepthwiseConv(const OpContext& op, Conv conv, const Epilogue& epilogue, Lowering& lowering);

struct Winograd {
  int side = 0;  // Of an output tile. 0 if the method would not pay.
  Arithmetic arithmetic = Arithmetic::kFloat;
};
Winograd ChooseWinograd(const OpContext& op, const Conv& conv);
int AddWinogradConv(const OpContext& op, const Conv& conv, Winograd method,
                    const Epilogue& epilogue, Lowering& lowering);

}  // namespace flatrun::simd
