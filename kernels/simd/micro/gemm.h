#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/simd/micro/finish.h"

namespace flatrun::simd {

// Every matrix product goes in steps: four bytes of a row are copied into each lane, multiplied
// with that lane's column of weights, and added to its sum. This says what the four bytes are.
enum class Arithmetic : uint8_t {
  kFloat,
  kPairs,      // Two int16, times int16 weights.
  kBytePairs,  // The same with int8 weights: slower, but for one row, which waits for memory.
  kQuads,      // Four bytes, times int8 weights.
  kHalves,     // A float, times finite float16 weights: also for one row.
};

constexpr bool IsFloat(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::kFloat || arithmetic == Arithmetic::kHalves;
}
constexpr int ElementsPerStep(Arithmetic arithmetic) {
  return IsFloat(arithmetic) ? 1 : arithmetic == Arithmetic::kQuads ? 4 : 2;
}
constexpr int WeightBytesPerStep(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::kBytePairs || arithmetic == Arithmetic::kHalves ? 2 : 4;
}

// Whether floats have a tile of 6 x 8, which leaves no register for a product that is not fused.
#ifdef __wasm_relaxed_simd__
constexpr bool kHasTallTile = true;
#else
constexpr bool kHasTallTile = false;
#endif

// Whether 3 x 12 fits. Node 20 loads all of a step's operands first, and then only 4 x 8 does.
#if defined(__wasm__) && !defined(__wasm_relaxed_simd__)
constexpr bool kWideTileFits = false;
#else
constexpr bool kWideTileFits = true;
#endif

// What the machine's four-way dot product makes of a row's bytes. Wasm defines it for only 7 bits.
enum class QuadDot : uint8_t { kUnusable, kUnsigned, kSigned };
// Probed once. A test may assign to it.
QuadDot& MachineQuadDot();

// What an integer product knows of one row: sum = (sum + term * column_terms[c]) * scale.
struct RowTerms {
  float scale;
  int32_t term;
};

// out[r, c] = finish(bias[c] + row r . column c + residual[r, c])
struct GemmArgs {
  // Row r starts row_offsets[r] bytes after `a`, or without those, r * a_stride. It is made of
  // segments of `steps` steps, which start `segments[s]` bytes into it, the first at 0.
  const std::byte* a = nullptr;
  size_t a_stride = 0;
  const int32_t* row_offsets = nullptr;
  std::span<const int32_t> segments;
  int steps = 0;

  int columns = 0;
  const float* bias = nullptr;
  const float* scales = nullptr;  // From integer sums to reals.
  const int32_t* column_terms = nullptr;
  const std::byte* row_terms = nullptr;
  size_t row_terms_stride = 0;

  Residual residual;
  Finish finish;
  std::byte* out = nullptr;
  size_t out_stride = 0;
};

// Panels of `vectors` * 4 columns side by side, each packed as [step][column].
struct PanelRun {
  const std::byte* weights;
  int vectors;  // 1, 2, 3 or 8; for kBytePairs and kHalves, 8.
  int column;
  int count;
};

void MultiplyPanels(Arithmetic arithmetic, const GemmArgs& args, const PanelRun& panels,
                    int first_row, int end_row);

// For floats and a single column, where the lanes go along the row instead. Each segment of the
// weights is followed by zeros up to a whole vector.
void MultiplyByColumn(const GemmArgs& args, const float* weights, int first_row, int end_row);

}  // namespace flatrun::simd
