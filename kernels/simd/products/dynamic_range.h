#pragma once

// The layers that quantise a dynamic-range layer's float input in each run.

#include "kernels/simd/micro/quantize.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// Each row by its own range, as QuantizeRows writes them. Layers that read the same rows share it.
int AddQuantizedRows(Lowering& lowering, int value, int rows, int length, const Levels& levels);

// Each image by its own range, since a window adds up products from several pixels.
struct QuantizedImages {
  int elements;  // The value of the integers.
  int terms;     // The value of each image's RowTerms.
};
QuantizedImages AddQuantizedImages(Lowering& lowering, int value, int images, int lines,
                                   int line_length, const Levels& levels);

}  // namespace flatrun::simd
