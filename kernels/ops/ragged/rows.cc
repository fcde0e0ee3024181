#include "kernels/ops/ragged/rows.h"

#include <algorithm>
#include <numeric>

namespace flatrun {

Status CheckRowSplits(const Tensor& splits, int64_t items) {
  bool fits = splits.rank() == 1 && splits.count() > 0 && splits.IndexAt(0) == 0 &&
              splits.IndexAt(splits.count() - 1) == items;
  for (int i = 1; fits && i < splits.count(); ++i)
    fits = splits.IndexAt(i - 1) <= splits.IndexAt(i);
  return fits ? Ok() : Invalid("the row splits {} must rise from 0 to {}", splits, items);
}

Status WriteSparseLayout(std::span<const int> lengths, Tensor& indices, Tensor& dense_shape) {
  FLATRUN_TRY(indices.Resize({std::accumulate(lengths.begin(), lengths.end(), int64_t{0}), 2}));
  FLATRUN_TRY(dense_shape.Resize({2}));
  const auto rows = static_cast<int>(lengths.size());
  auto* out = indices.data<int64_t>();
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < lengths[row]; ++column) {
      *out++ = row;
      *out++ = column;
    }
  }
  dense_shape.data<int64_t>()[0] = rows;
  dense_shape.data<int64_t>()[1] = lengths.empty() ? 0 : std::ranges::max(lengths);
  return Ok();
}

}  // namespace flatrun
