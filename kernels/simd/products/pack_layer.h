#pragma once

#include "core/optimize/view.h"
#include "kernels/simd/micro/quantize.h"
#include "kernels/simd/plan/lowering.h"
#include "kernels/simd/products/panels.h"

namespace flatrun::simd {

// The right-hand sides of a batch of products that are not constant, and so are packed in each run.
class PackedInRun {
 public:
  // `view` reads a value of floats as [matrices, columns, depth]. `rows` is how many meet each.
  // With `int16_level` above 0, each column is quantised to that many steps either side of 0.
  PackedInRun(Lowering& lowering, int value, const View& view, int columns, int depth, int rows,
              int int16_level = 0);

  // What the layer that multiplies has to read, whole.
  int value() const { return value_; }
  const Panels& panels() const { return panels_; }

  // `packed` is where value() is. `args` has the rows, the bias and the output.
  void Multiply(GemmArgs args, const std::byte* packed, int matrix, int rows,
                Panels::Share share = {0, 1}) const;

 private:
  Panels panels_;
  int repeats_ = 1;  // How many neighbours are the same matrix, as grouped heads are.
  size_t matrix_bytes_;
  int value_;
};

}  // namespace flatrun::simd
