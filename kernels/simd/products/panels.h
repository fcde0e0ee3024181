#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/function_ref.h"
#include "kernels/simd/micro/gemm.h"

namespace flatrun::simd {

// The `segments` of a row that is all in one piece.
inline constexpr std::array<int32_t, 1> kOneSegment = {0};
// Their table is not counted against a model's memory, so it has to stay small.
constexpr int kMostSegments = 1 << 14;
// A multiple of every tile's height.
constexpr int kGemmGrain = 12;

// How the columns of a matrix of weights are cut into panels for the kernels.
class Panels {
 public:
  // `steps` is a whole column's. `rows` is how many are multiplied at a time, and picks the tiles.
  Panels(Arithmetic arithmetic, int columns, int steps, int rows);

  // Tells apart the layouts that the same matrix can have.
  int layout() const { return static_cast<int>(arithmetic_) * 4 + static_cast<int>(style_); }
  uint64_t bytes() const { return bytes_; }
  int max_parts() const;
  // Vector instructions for each row.
  double cost() const;

  // Calls visit(first column, vectors, offset of its bytes) for each panel.
  void ForEach(FunctionRef<void(int, int, size_t)> visit) const;
  // Computes the first `rows` rows, in one part's columns.
  void Multiply(const GemmArgs& args, const std::byte* weights, int rows, int part = 0,
                int parts = 1) const;

 private:
  enum class Style : uint8_t { kThreeRows, kFourRows, kOneRow };
  // Panels of one width, side by side.
  struct Run {
    int vectors, count, at_once;
    int first_panel, column;
    size_t offset, panel_bytes;
  };

  void AddRun(int vectors, int count);

  Arithmetic arithmetic_;
  Style style_ = Style::kThreeRows;
  int columns_, steps_, block_rows_;
  std::vector<Run> runs_;
  int count_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace flatrun::simd
