#pragma once

#include <cstdint>
#include <vector>

#include "kernels/simd/plan/layer.h"

namespace flatrun::simd {

// Pads, joins or cuts along one axis. Each operand is a number of lines, and each line is a number
// of rows, one for each index of the axis. An output line is pieces of the inputs' lines.
class SpliceLayer final : public Layer {
 public:
  SpliceLayer(int lines, size_t bytes_in_row);

  // Returns the index of a new input, with `extent` rows in a line.
  int AddInput(int value, int extent);
  // These append `count` rows to the output's line. `step` is 1, or -1 to go backwards.
  void Copy(int input, int first, int count, int step = 1);
  void Fill(uint32_t word, int count);

  void Run(const Job& job) const override;
  Range InputRows(int input, Range output_rows) const override;

 private:
  struct Piece {
    int input = kAbsent, first = 0, step = 0;
    uint32_t word = 0;
    Range rows;  // In the output's line.
  };

  void Append(Piece piece, int count);
  // The rows of an input's line that a part of the output's line reads.
  Range Sources(int input, Range part) const;
  void Write(const Job& job, size_t line, size_t lines, Range part) const;

  int lines_, extent_ = 0;
  std::vector<int> input_extents_;
  std::vector<Piece> pieces_;
};

}  // namespace flatrun::simd
