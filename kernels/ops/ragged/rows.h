#pragma once

// Rows of different lengths, in TensorFlow's ragged and sparse forms.

#include <span>

#include "core/runtime/tensor.h"

namespace flatrun {

// Row i holds the items [splits[i], splits[i + 1]). They must rise from 0 to `items`.
Status CheckRowSplits(const Tensor& splits, int64_t items);

// Resizes and fills the int64 [items, 2] coordinates, and the [2] shape, of a sparse matrix whose
// rows are this long and have no gaps.
Status WriteSparseLayout(std::span<const int> lengths, Tensor& indices, Tensor& dense_shape);

}  // namespace flatrun
