#pragma once

#include <cstdint>

#include "kernels/simd/products/panels.h"
#include "kernels/simd/products/weights.h"

namespace flatrun::simd {

// Where a matrix is in a constant tensor. Its columns are in `groups`, each of which meets its own
// rows, and a column is `segments` pieces that kernels read in whole steps.
struct MatrixShape {
  enum Order : int32_t {
    kByColumns,  // [column][depth]
    kBySteps,    // [depth][column]
    kByTaps,     // [channel][tap][depth], of which the columns are made tap by tap.
  };
  struct Location {
    int first, step;
  };

  int depth() const { return segments * segment_length; }
  // Of one group: the column that has an element of the tensor.
  int ColumnOf(int element) const;
  // These take a column of any group, numbered on through them all.
  Location Locate(int column) const;
  int ChannelOf(int column) const { return order == kByTaps ? column % channels : column; }

  Order order = kByColumns;
  int groups = 1, columns = 0;  // Columns in each group.
  int segments = 1, segment_length = 0;
  int channels = 0;  // Of kByTaps.
};

// A constant matrix in panels, from the model's WeightStore. Where the panels hold the file's own
// bits in another order, they take the place of those, and give them back if anyone asks.
class PackedMatrix {
 public:
  // `panels.storage` and `panels.vectors` give way to a layout that the store has already.
  PackedMatrix(const StoredWeights& weights, const MatrixShape& shape, Panels::Spec panels,
               Lowering& lowering);

  const Panels& panels() const { return panels_; }
  // Null after a failure.
  const std::byte* group(int index) const { return data_ + index * panels_.bytes(); }

 private:
  Panels panels_;
  const std::byte* data_ = nullptr;
};

// The steps of one segment.
int StepsOf(int segment_length, Arithmetic arithmetic, Storage storage);

}  // namespace flatrun::simd
