#pragma once

#include "core/optimize/view.h"
#include "kernels/simd/micro/quantize.h"
#include "kernels/simd/plan/lowering.h"
#include "kernels/simd/products/panels.h"

namespace flatrun::simd {

// The right-hand sides of a batch of products, where they lie in a value of floats.
struct Matrices {
  // `view` reads the tensor as [matrices, columns, depth]. They are copied only if neither their
  // columns nor their rows are in one piece.
  static Matrices Of(Lowering& lowering, const Tensor& tensor, const View& view, int columns,
                     int depth);

  // How many neighbours are the same matrix, as grouped heads are.
  int repeats() const { return starts.innermost().step == 0 ? starts.innermost().extent : 1; }

  int value;
  View starts;
  int columns, depth;
  int column_step, depth_step;  // One of them is 1.
};

// A run may use only the first columns of each matrix, or only the first steps of each column.
struct Cut {
  int value = kAbsent;  // An int32 that says how many: a multiple of kCutGrain, or all.
  bool is_of_depth = false;
};
constexpr int kCutGrain = 16;

// Matrices that are not constant, and so are packed in each run.
class PackedInRun {
 public:
  // `rows` is how many meet each. With `int16_level` above 0, each column is quantised to that many
  // steps either side of 0.
  PackedInRun(Lowering& lowering, const Matrices& matrices, int rows, int int16_level = 0,
              Cut cut = {});

  // What the layer that multiplies has to read, whole.
  int value() const { return value_; }
  const Panels& panels() const { return panels_; }
  // Those of a run in which the cut is at `length`.
  Panels PanelsUpTo(int length) const;

  // `packed` is where value() is. `args` has the rows, the bias and the output.
  void Multiply(GemmArgs args, const Panels& panels, const std::byte* packed, int matrix, int rows,
                Panels::Share share = {0, 1}) const;

 private:
  class PackLayer;

  Panels::Spec spec_;
  Panels panels_;
  Cut cut_;
  int repeats_;
  size_t matrix_bytes_;
  int value_ = 0;
};

}  // namespace flatrun::simd
