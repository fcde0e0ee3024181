#include "kernels/simd/layers/splice.h"

#include <algorithm>

#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

// The pieces of this many bytes of lines are written in turn, so that they meet in cache.
constexpr size_t kBatchBytes = 16 << 10;

Range Overlap(Range a, Range b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }

}  // namespace

SpliceLayer::SpliceLayer(int lines, size_t bytes_in_row) : lines_(lines) {
  row_bytes = bytes_in_row;
}

int SpliceLayer::AddInput(int value, int extent) {
  inputs.push_back({value, row_bytes});
  input_extents_.push_back(extent);
  return static_cast<int>(inputs.size()) - 1;
}

void SpliceLayer::Copy(int input, int first, int count, int step) {
  Append({input, first, step}, count);
}

void SpliceLayer::Fill(uint32_t word, int count) { Append({.word = word}, count); }

void SpliceLayer::Append(Piece piece, int count) {
  if (count == 0) return;
  piece.rows = {extent_, extent_ + count};
  pieces_.push_back(piece);
  extent_ += count;
  rows = lines_ * extent_;
  grain = uint64_t{1} * extent_ * row_bytes <= kBatchBytes ? extent_ : 1;
  cost += lines_ * (8 + 0.2 * count * static_cast<double>(row_bytes));
}

Range SpliceLayer::Sources(int input, Range part) const {
  Range hull = {input_extents_[input], 0};
  for (const Piece& piece : pieces_) {
    const Range wanted = Overlap(piece.rows, part);
    if (piece.input != input || wanted.empty()) continue;
    for (const int row : {wanted.begin, wanted.end - 1}) {
      const int source = piece.first + (row - piece.rows.begin) * piece.step;
      hull = {std::min(hull.begin, source), std::max(hull.end, source + 1)};
    }
  }
  return hull;
}

Range SpliceLayer::InputRows(int input, Range output_rows) const {
  // From the first that any later row reads to the last that any earlier one does.
  const int extent = input_extents_[input], first = output_rows.begin, last = output_rows.end - 1;
  return {first / extent_ * extent + Sources(input, {first % extent_, extent_}).begin,
          last / extent_ * extent + Sources(input, {0, last % extent_ + 1}).end};
}

void SpliceLayer::Run(const Job& job) const {
  const int batch = static_cast<int>(DivideUp(kBatchBytes, extent_ * row_bytes));
  for (int row = job.rows.begin; row < job.rows.end;) {
    const int at = row % extent_, left = job.rows.end - row;
    const Range part = {at, at + std::min(extent_ - at, left)};
    const int lines = part.size() == extent_ ? std::min(left / extent_, batch) : 1;
    Write(job, row / extent_, lines, part);
    row += lines * part.size();
  }
}

void SpliceLayer::Write(const Job& job, size_t line, size_t lines, Range part) const {
  const size_t to_step = extent_ * row_bytes;
  for (const Piece& piece : pieces_) {
    const Range wanted = Overlap(piece.rows, part);
    if (wanted.empty()) continue;
    std::byte* to = job.output(line * to_step + wanted.begin * row_bytes);
    if (piece.input == kAbsent) {
      CurrentTarget().FillRuns(piece.word, to, to_step, lines, wanted.size() * row_bytes);
      continue;
    }
    const size_t from_step = input_extents_[piece.input] * row_bytes;
    const int together = piece.step == 1 ? wanted.size() : 1;
    for (int row = wanted.begin; row < wanted.end; row += together, to += row_bytes) {
      const int source = piece.first + (row - piece.rows.begin) * piece.step;
      CurrentTarget().CopyRuns(job.input(piece.input, line * from_step + source * row_bytes),
                               static_cast<ptrdiff_t>(from_step), to, to_step, lines,
                               together * row_bytes);
    }
  }
}

}  // namespace flatrun::simd
