#pragma once

namespace flatrun {

// GATHER reads params as [rows, extent, slice] and writes [rows, picks, slice]. Each batch of
// `rows_per_batch` rows has `picks` indices of its own.
struct GatherGeometry {
  int rows, rows_per_batch, picks, extent, slice;
};

}  // namespace flatrun
