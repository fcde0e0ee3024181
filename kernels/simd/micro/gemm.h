#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/simd/micro/finish.h"
#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

// Every GEMM goes in steps: four bytes of a row are copied into each lane, multiplied with that
// lane's column of weights, and added to its sum. This says what the four bytes are.
enum class Arithmetic : uint8_t {
  kFloat,
  kDotInt16,  // Two int16, times int16 weights.
  kDotInt8,   // Four bytes, times int8 weights.
};

constexpr int ElementsPerStep(Arithmetic arithmetic) { return 1 << static_cast<int>(arithmetic); }

// How a panel of weights is kept. It is always a list of steps, each with all the panel's columns.
enum class Storage : uint8_t {
  kAsRead,   // A word for each step, as the arithmetic takes it.
  kFloat16,  // A finite float16 for each step.
  kInt8,     // A word of four weights, whatever the arithmetic.
  // Two or four such words in one, the first in the lowest bits of each byte. Kernels read a weight
  // into a byte's highest bits, and so see it multiplied by UnitOf(storage).
  kInt4,
  kInt2,
};

constexpr bool IsInteger(Storage storage) { return storage >= Storage::kInt8; }
// How many weights share a byte, of an integer storage.
constexpr int WeightsPerByte(Storage storage) {
  return storage == Storage::kInt2 ? 4 : storage == Storage::kInt4 ? 2 : 1;
}
constexpr int UnitOf(Storage storage) { return 1 << (8 - 8 / WeightsPerByte(storage)); }

// What an integer product knows of one row: sum = (sum + term * column_terms[c]) * scale.
struct RowTerms {
  float scale;
  int32_t term;
};

// out[r, c] = finish(bias[c] + row r . column c + residual[r, c])
struct GemmArgs {
  Arithmetic arithmetic = Arithmetic::kFloat;
  // Row r starts row_offsets[r] bytes after `a`, or without those, r * a_stride. It is made of
  // segments of `steps` steps, which start `segments[s]` bytes into it, the first at 0.
  const std::byte* a = nullptr;
  size_t a_stride = 0;
  const int32_t* row_offsets = nullptr;
  std::span<const int32_t> segments;
  int steps = 0;
  int block_steps = 0;  // How many share a scale, if the panels have blocks.

  int columns = 0;
  const float* bias = nullptr;
  const float* scales = nullptr;       // From integer sums to reals.
  const void* column_terms = nullptr;  // int32, or float if the weights are scaled in blocks.
  const std::byte* row_terms = nullptr;
  size_t row_terms_stride = 0;
  Residual residual;
  Finish finish;
  const std::byte* next_weights = nullptr;  // Of the product after this one, as a hint.

  std::byte* out = nullptr;
  size_t out_stride = 0;
};

// A scale for each block of each column, where the file has them: [columns, count].
struct BlockScales {
  const std::byte* values = nullptr;
  bool are_float16 = false;
  int depth = 0;  // Of a block.
  int count = 0;
};

// `count` panels of `vectors` vectors of columns, side by side.
struct PanelRun {
  const std::byte* weights;
  Storage storage;
  int vectors;  // At most Target::widest_panel. With blocks, 2.
  int column;
  int count;
  size_t panel_bytes;
  const std::byte* next = nullptr;  // The weights that are read after these, as a hint.
  const BlockScales* blocks = nullptr;
  float* scale_room = nullptr;  // With blocks, for one panel's scales, in whole quads of blocks.
};

// Narrow weights w become (w - zero) for int16, and (w - zero) * scale for floats.
struct Widening {
  Arithmetic arithmetic;
  int depth;             // The weights of a column, a multiple of four if they are integers.
  const int32_t* zeros;  // By column of the matrix. Null if all are 0.
  const float* scales;   // The same. They are multiplied by the block's, if there are any.
};

// With fewer rows than this, a kernel takes one row through this many panels of floats at once.
constexpr int kFewRows = 3;
constexpr int PanelsForOneRow(int vectors) { return vectors >= 3 ? 3 : 4; }

namespace FLATRUN_ISA {

// Computes the rows [first_row, end_row) of some panels' columns.
void MultiplyPanels(const GemmArgs& args, const PanelRun& panels, int first_row, int end_row);
// Whether that reads narrow weights as they are, for so many rows. If not, WidenPanels is first.
bool WidensInRegisters(const GemmArgs& args, const PanelRun& panels, int rows);

// For floats and a single column of at least four, where the lanes go along the row instead. Each
// segment of the weights is followed by zeros up to a whole vector.
void MultiplyByColumn(const GemmArgs& args, const float* weights, int first_row, int end_row);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
