#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/function_ref.h"
#include "kernels/simd/micro/gemm.h"
#include "kernels/simd/plan/layer.h"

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
  // With `parts` above 1, only one share of the columns is computed.
  struct Share {
    int part, parts;
  };

  // `steps` is a whole column's. `rows` is how many are multiplied at a time, and picks the tiles.
  // Weights that fit in `bits`, 4, 8 or 16, are kept so, and widened as they are needed.
  Panels(Arithmetic arithmetic, int columns, int steps, int rows, int bits = 0);

  // Tells apart the layouts that the same matrix can have.
  int layout() const {
    return bits_ * 8 + static_cast<int>(arithmetic_) * 4 + static_cast<int>(style_);
  }
  uint64_t bytes() const { return bytes_; }
  uint64_t scratch_bytes() const { return scratch_bytes_; }
  int max_parts() const;
  // Vector instructions for each row.
  double cost() const;

  // Calls visit(first column, vectors, offset of its bytes) for each panel.
  void ForEach(FunctionRef<void(int, int, size_t)> visit) const;
  // Keeps a panel that is as the kernels read it.
  void Keep(const std::byte* panel, int vectors, std::byte* to) const;
  // Computes the first `rows` rows.
  void Multiply(const GemmArgs& args, const std::byte* weights, int rows, Share share = {0, 1},
                std::byte* scratch = nullptr) const;

 private:
  enum class Style : uint8_t { kTwelveColumns, kEightColumns, kOneRow };
  // Panels of one width, side by side.
  struct Run {
    int vectors, count, at_once;
    int first_panel, column;
    size_t offset, panel_bytes;
  };

  void AddRun(int vectors, int count);
  size_t weight_size() const { return 4 / ElementsPerStep(arithmetic_); }
  // Of a panel. Nibbles come in sixteens.
  uint64_t WeightCount(int vectors) const;
  void MultiplyKept(const GemmArgs& args, PanelRun panels, Range rows, std::byte* scratch) const;

  Arithmetic arithmetic_;
  Style style_ = Style::kTwelveColumns;
  int columns_, steps_, block_rows_;
  int bits_;  // 0 if the weights are kept as the kernels read them.
  std::vector<Run> runs_;
  int count_ = 0;
  uint64_t bytes_ = 0, scratch_bytes_ = 0;
};

}  // namespace flatrun::simd
