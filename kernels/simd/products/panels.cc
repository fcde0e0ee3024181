#include "kernels/simd/products/panels.h"

#include <algorithm>

#include "core/base/allocator.h"

namespace flatrun::simd {
namespace {

// A kernel takes a few rows at a time through as many panels as stay in L1,
constexpr int kPanelsBytes = 16 << 10;
// and the next panels meet the same rows while those are in L2.
constexpr int kBlockBytes = 96 << 10;

}  // namespace

Panels::Panels(Arithmetic arithmetic, int columns, int steps, int rows)
    : arithmetic_(arithmetic),
      columns_(columns),
      steps_(steps),
      block_rows_(std::max(kBlockBytes / 4 / (steps + columns) / kGemmGrain, 4) * kGemmGrain) {
  int vectors = DivideUp(columns, 4);
  // Three rows by twelve columns takes about 8% fewer instructions than four by eight, unless it
  // computes more rows twice, or turns one call for a shallow matrix into two.
  if (rows < 3) {
    style_ = Style::kOneRow;
  } else if ((rows < 64 && RoundUp(rows, 3) * 100 > RoundUp(rows, 4) * 108) ||
             (steps <= 32 && vectors <= 8 && vectors % 3 != 0)) {
    style_ = Style::kFourRows;
  }
  if (style_ == Style::kOneRow) {
    AddRun(8, columns / 32);
    vectors -= columns / 32 * 8;
  }
  if (columns < 8 || vectors == 1) {
    AddRun(1, vectors);
    return;
  }
  int threes = style_ == Style::kFourRows ? vectors % 2 : vectors / 3 - (vectors % 3 == 1 ? 1 : 0);
  if (columns < 12) threes = 0;
  AddRun(3, threes);
  AddRun(2, DivideUp(vectors - 3 * threes, 2));
}

void Panels::AddRun(int vectors, int count) {
  if (count == 0) return;
  const int width = 4 * vectors;
  const int column =
      runs_.empty() ? 0 : runs_.back().column + runs_.back().count * 4 * runs_.back().vectors;
  // A panel that would pass the last column is moved back to end there, so no kernel has a tail.
  if (count > 1 && column + count * width > columns_) {
    AddRun(vectors, count - 1);
    AddRun(vectors, 1);
    return;
  }
  const uint64_t panel_bytes = uint64_t{1} * width * steps_ * WeightBytesPerStep(arithmetic_);
  const int at_once =
      style_ == Style::kOneRow ? count : std::max<int>(kPanelsBytes / panel_bytes, 1);
  runs_.push_back({vectors, count, at_once, count_, std::max(std::min(column, columns_ - width), 0),
                   static_cast<size_t>(bytes_), static_cast<size_t>(panel_bytes)});
  count_ += count;
  bytes_ += panel_bytes * count;
}

// The last panel may overlap the one before, so no part has only one.
int Panels::max_parts() const { return std::max(count_ / 2, 1); }

double Panels::cost() const {
  const bool is_fused = arithmetic_ == Arithmetic::kFloat || arithmetic_ == Arithmetic::kQuads;
  return DivideUp(columns_, 4) * (steps_ * (is_fused ? 2.0 : 3.0) + 8);
}

void Panels::ForEach(FunctionRef<void(int, int, size_t)> visit) const {
  for (const Run& run : runs_) {
    for (int i = 0; i < run.count; ++i) {
      visit(run.column + i * 4 * run.vectors, run.vectors, run.offset + i * run.panel_bytes);
    }
  }
}

void Panels::Multiply(const GemmArgs& args, const std::byte* weights, int rows, int part,
                      int parts) const {
  const int begin = parts == 1 ? 0 : static_cast<int>(int64_t{count_} * part / parts);
  const int end = parts == 1 ? count_ : static_cast<int>(int64_t{count_} * (part + 1) / parts);
  for (int first = 0, next = 0; first < rows; first = next) {
    next = rows - first < block_rows_ + block_rows_ / 2 ? rows : first + block_rows_;
    for (const Run& run : runs_) {
      const int run_end = std::min(end - run.first_panel, run.count);
      for (int i = std::max(begin - run.first_panel, 0); i < run_end; i += run.at_once) {
        const PanelRun panels = {weights + run.offset + i * run.panel_bytes, run.vectors,
                                 run.column + i * 4 * run.vectors,
                                 std::min(run.at_once, run_end - i)};
        MultiplyPanels(arithmetic_, args, panels, first, next);
      }
    }
  }
}

}  // namespace flatrun::simd
