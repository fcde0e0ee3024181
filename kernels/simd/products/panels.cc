#include "kernels/simd/products/panels.h"

#include <algorithm>

#include "core/base/allocator.h"

namespace flatrun::simd {
namespace {

// The rows that meet every panel before the next rows do stay in L1, if at least this many fit.
constexpr int kBlockBytes = 16 << 10;
constexpr int kLeastBlockRows = 4 * kGemmGrain;

}  // namespace

Panels::Panels(Arithmetic arithmetic, int columns, int steps, int rows)
    : arithmetic_(arithmetic), columns_(columns), steps_(steps) {
  block_rows_ = std::max(kBlockBytes / 4 / steps / kGemmGrain * kGemmGrain, kLeastBlockRows);
  // Three rows by twelve columns takes about 8% fewer instructions than four by eight.
  if (rows < 3) {
    style_ = Style::kOneRow;
  } else if (rows < 64 && RoundUp(rows, 3) * 100 > RoundUp(rows, 4) * 108) {
    style_ = Style::kFourRows;
  }
  int vectors = DivideUp(columns, 4);
  if (style_ == Style::kOneRow) {
    runs_[0] = {8, columns / 32};
    vectors -= 8 * runs_[0].count;
  }
  if (columns < 8 || vectors == 1) {
    runs_[1] = {1, vectors};
    return;
  }
  int threes = style_ == Style::kFourRows ? vectors % 2 : vectors / 3 - (vectors % 3 == 1 ? 1 : 0);
  if (columns < 12) threes = 0;
  runs_[1] = {3, threes};
  runs_[2] = {2, DivideUp(vectors - 3 * threes, 2)};
}

size_t Panels::PanelBytes(int vectors) const {
  return size_t{4} * vectors * steps_ * WeightBytesPerStep(arithmetic_);
}

uint64_t Panels::bytes() const {
  uint64_t vectors = 0;
  for (const Run& run : runs_) vectors += uint64_t{1} * run.vectors * run.count;
  return vectors * 4 * steps_ * WeightBytesPerStep(arithmetic_);
}

// The last panel may overlap the one before, so no part has only one.
int Panels::max_parts() const { return std::max(count() / 2, 1); }

double Panels::cost() const {
  const bool is_fused = arithmetic_ == Arithmetic::kFloat || arithmetic_ == Arithmetic::kQuads;
  return DivideUp(columns_, 4) * (steps_ * (is_fused ? 2.0 : 3.0) + 8);
}

void Panels::ForEach(FunctionRef<void(int, int, size_t)> visit) const {
  int column = 0;
  size_t offset = 0;
  for (const auto [vectors, count] : runs_) {
    for (int i = 0; i < count; ++i, column += 4 * vectors, offset += PanelBytes(vectors)) {
      visit(std::max(std::min(column, columns_ - 4 * vectors), 0), vectors, offset);
    }
  }
}

void Panels::Multiply(const GemmArgs& args, const std::byte* weights, int rows, int part,
                      int parts) const {
  std::array<PanelRun, 3> mine;
  size_t runs = 0;
  int begin = static_cast<int>(int64_t{count()} * part / parts);
  int end = static_cast<int>(int64_t{count()} * (part + 1) / parts);
  int column = 0;
  for (const auto [vectors, count] : runs_) {
    const int first = std::max(begin, 0), taken = std::min(end, count) - first;
    if (taken > 0) {
      mine[runs++] = {weights + first * PanelBytes(vectors), vectors, column + first * 4 * vectors,
                      taken};
    }
    weights += count * PanelBytes(vectors);
    column += count * 4 * vectors;
    begin -= count;
    end -= count;
  }
  for (int first = 0, next = 0; first < rows; first = next) {
    next = rows - first < block_rows_ + block_rows_ / 2 ? rows : first + block_rows_;
    for (size_t i = 0; i < runs; ++i) MultiplyPanels(arithmetic_, args, mine[i], first, next);
  }
}

}  // namespace flatrun::simd
