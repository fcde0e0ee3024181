#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/simd/micro/gemm.h"

namespace flatrun::simd {

// What the int8 dot product makes of a row's bytes. Wasm defines it for only 7 of their bits.
enum class Int8Dot : uint8_t { kUnusable, kUnsigned, kSigned };

// What packing and planning know of the machine that `micro/` was compiled for.
struct Target {
  int lanes;  // The 4-byte words of a vector.
  Int8Dot int8_dot;
  // Every target has a tile of 4 rows x 2 vectors. These have 3 x 3 too, and 6 x 2 for floats.
  bool has_wide_tile, has_tall_tile;

  // Computes the rows [first_row, end_row) of some panels' columns.
  void (*multiply)(const GemmArgs& args, const PanelRun& panels, int first_row, int end_row);
  // Whether `multiply` reads narrow weights as they are, for so many rows. If not, `widen` is
  // first.
  bool (*widens_in_registers)(const GemmArgs& args, const PanelRun& panels, int rows);
  // Writes the panels as the kernels read them. `spare` has room for them as int8.
  void (*widen)(const PanelRun& panels, const Widening& how, std::byte* spare, std::byte* out);
  // Writes a panel of `vectors` vectors from `count` columns of `steps` words, `stride` bytes
  // apart. Missing columns repeat the last.
  void (*pack_columns)(const std::byte* columns, size_t stride, int count, int steps, int vectors,
                       std::byte* panel);
  // The same from floats whose steps, and not whose columns, are `stride` bytes apart.
  void (*pack_rows)(const std::byte* rows, size_t stride, int steps, int vectors, std::byte* panel);
};

// Probed once. A test may change its int8_dot.
Target& CurrentTarget();

}  // namespace flatrun::simd
