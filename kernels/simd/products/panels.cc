#include "kernels/simd/products/panels.h"

#include <algorithm>
#include <cstring>

#include "core/base/allocator.h"
#include "kernels/simd/micro/pack.h"
#include "kernels/xnnpack/microkernels.h"

namespace flatrun::simd {
namespace {

// A kernel takes a few rows at a time through as many panels as stay in L1,
constexpr int kPanelsBytes = 16 << 10;
// and the next panels meet the same rows while those are in L2.
constexpr int kBlockBytes = 96 << 10;
constexpr int kLeastWideningRows = 8 * kGemmGrain;

}  // namespace

Panels::Panels(Arithmetic arithmetic, int columns, int steps, int rows, int bits)
    : arithmetic_(arithmetic),
      columns_(columns),
      steps_(steps),
      block_rows_(std::max(kBlockBytes / 4 / (steps + columns) / kGemmGrain, 4) * kGemmGrain),
      bits_(bits < 8 * static_cast<int>(weight_size()) ? bits : 0) {
  // Each block of rows widens all the weights again.
  if (bits_ > 0) block_rows_ = std::max(block_rows_, kLeastWideningRows);
  int vectors = DivideUp(columns, 4);
  // 3 x 12 takes about 8% fewer instructions than 4 x 8, and as many as 6 x 8, unless it computes
  // more rows twice, or turns one call for a shallow matrix into two.
  const bool is_tall = kHasTallTile && arithmetic == Arithmetic::kFloat && rows > 40;
  if (rows < 3) {
    style_ = Style::kOneRow;
  } else if (is_tall || !kWideTileFits ||
             (rows < 64 && RoundUp(rows, 3) * 100 > RoundUp(rows, 4) * 108) ||
             (steps <= 32 && vectors <= 8 && vectors % 3 != 0)) {
    style_ = Style::kEightColumns;
  }
  if (style_ == Style::kOneRow) {
    AddRun(8, columns / 32);
    vectors -= columns / 32 * 8;
  }
  if (columns < 8 || vectors == 1) {
    AddRun(1, vectors);
    return;
  }
  int threes =
      style_ == Style::kEightColumns ? vectors % 2 : vectors / 3 - (vectors % 3 == 1 ? 1 : 0);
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
  const uint64_t wide_bytes = WeightCount(vectors) * weight_size();
  const uint64_t panel_bytes = bits_ > 0 ? WeightCount(vectors) * bits_ / 8 : wide_bytes;
  // A panel of nibbles may have some to spare, and then the next does not follow on.
  const int at_once = bits_ == 4 ? 1 : std::clamp<int>(kPanelsBytes / wide_bytes, 1, count);
  if (bits_ > 0) scratch_bytes_ = std::max(scratch_bytes_, wide_bytes * at_once);
  runs_.push_back({vectors, count, at_once, count_, std::max(std::min(column, columns_ - width), 0),
                   static_cast<size_t>(bytes_), static_cast<size_t>(panel_bytes)});
  count_ += count;
  bytes_ += panel_bytes * count;
}

uint64_t Panels::WeightCount(int vectors) const {
  return RoundUp(uint64_t{4} * vectors * steps_ * ElementsPerStep(arithmetic_),
                 bits_ == 4 ? 16 : 1);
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

void Panels::Keep(const std::byte* panel, int vectors, std::byte* to) const {
  const size_t count = WeightCount(vectors);
  if (bits_ == 4) {
    PackNibbles(panel, weight_size(), count, to);
  } else if (bits_ == 16) {
    NarrowHalves(reinterpret_cast<const float*>(panel), count, to);
  } else if (bits_ == 8) {
    NarrowWeights(reinterpret_cast<const int16_t*>(panel), count, reinterpret_cast<int8_t*>(to));
  } else {
    std::memcpy(to, panel, count * weight_size());
  }
}

void Panels::MultiplyKept(const GemmArgs& args, PanelRun panels, Range rows,
                          std::byte* scratch) const {
  if (bits_ >= 8 && panels.vectors == 8) {
    return MultiplyPanels(bits_ == 8 ? Arithmetic::kBytePairs : Arithmetic::kHalves, args, panels,
                          rows.begin, rows.end);
  }
  const size_t count = WeightCount(panels.vectors) * panels.count;
  if (bits_ == 4) {
    UnpackNibbles(panels.weights, weight_size(), count, scratch);
  } else if (bits_ == 16) {
    xnnpack::HalfToFloat(reinterpret_cast<const Float16*>(panels.weights), count,
                         reinterpret_cast<float*>(scratch));
  } else {
    WidenWeights(panels.weights, true, 0, count, reinterpret_cast<int16_t*>(scratch));
  }
  panels.weights = scratch;
  MultiplyPanels(arithmetic_, args, panels, rows.begin, rows.end);
}

void Panels::Multiply(const GemmArgs& args, const std::byte* weights, int rows, Share share,
                      std::byte* scratch) const {
  const auto [part, parts] = share;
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
        if (bits_ > 0) {
          MultiplyKept(args, panels, {first, next}, scratch);
        } else {
          MultiplyPanels(arithmetic_, args, panels, first, next);
        }
      }
    }
  }
}

}  // namespace flatrun::simd
