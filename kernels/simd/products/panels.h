#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/function_ref.h"
#include "kernels/simd/micro/gemm.h"
#include "kernels/simd/plan/layer.h"

namespace flatrun::simd {

// The `segments` of a row that is all in one piece.
inline constexpr std::array<int32_t, 1> kOneSegment = {0};
// Their table is not counted against a model's memory, so it has to stay small.
constexpr int kMostSegments = 1 << 14;
// Rows that fill the tiles.
constexpr int kGemmGrain = 12;

// How many vectors wide panels are best, if `rows` rows are multiplied at a time. Any number of
// rows can use any width, and gets the same bits.
int BestPanelVectors(Arithmetic arithmetic, int columns, int steps, int rows);

// How the columns of a matrix of weights are cut into panels for the kernels. It allocates nothing,
// so a run may make one.
class Panels {
 public:
  struct Spec {
    Arithmetic arithmetic = Arithmetic::kFloat;
    Storage storage = Storage::kAsRead;
    int columns = 0;
    int steps = 0;    // Of a whole column, in this arithmetic.
    int vectors = 2;  // Of most panels.
    BlockScales blocks;
    bool is_packed_in_run = false;  // Then the panels are still in cache.
  };
  // With `parts` above 1, only one share of the columns is computed.
  struct Share {
    int part, parts;
  };
  // What widening narrow integers needs, by column. Either may be null where Widening allows it.
  struct ByColumn {
    const int32_t* zeros;
    const float* scales;
  };

  explicit Panels(const Spec& spec);

  int columns() const { return spec_.columns; }
  int steps() const { return spec_.steps; }
  int count() const { return count_; }
  uint64_t bytes() const { return bytes_; }
  uint64_t last_panel_bytes() const { return runs().back().panel_bytes; }
  uint64_t scratch_bytes() const { return scales_offset_ + scale_bytes_; }
  int max_parts() const;
  Range PanelsOf(Share share) const;
  // A panel's first column. After the last panel, columns().
  int ColumnOf(int panel) const;
  // Vector instructions for each row.
  double cost() const;

  // Calls visit(first column, vectors, offset of its bytes) for each panel, from the last back.
  void ForEach(FunctionRef<void(int, int, size_t)> visit) const;
  struct Panel {
    int column, vectors;
    size_t offset;
  };
  // One that has this column.
  Panel Find(int column) const;
  // From now on the last panel is here, and not after the others.
  void MoveLastPanel(const std::byte* to);

  // Computes the first `rows` rows.
  void Multiply(GemmArgs args, const std::byte* weights, int rows, Share share = {0, 1},
                std::byte* scratch = nullptr, ByColumn by_column = {}) const;
  // One panel as the kernels read it, which may be in `scratch`. It must not have blocks.
  PanelRun Read(const std::byte* weights, int panel, std::byte* scratch, ByColumn by_column) const;

 private:
  // Panels of one width, side by side.
  struct Run {
    int vectors, count, at_once;
    int first_panel, column;
    size_t offset, panel_bytes;
    const std::byte* moved_to = nullptr;
  };

  std::span<const Run> runs() const { return {runs_.data(), run_count_}; }
  void AddRun(int vectors, int count);
  // The weights of a column, with their padding.
  int depth() const { return spec_.steps * ElementsPerStep(spec_.arithmetic); }
  bool is_narrow() const;
  // Whether the last panel is moved back to end with the columns, so that no kernel has a tail.
  bool overlaps() const;
  const Run& RunOf(int panel) const;
  // `count` panels of a run, from its `first` on.
  PanelRun Slice(const Run& run, const std::byte* weights, int first, int count) const;
  PanelRun Widen(PanelRun panels, std::byte* scratch, ByColumn by_column) const;
  void MultiplyNarrow(const GemmArgs& args, PanelRun panels, int at_once, Range rows,
                      std::byte* scratch, ByColumn by_column) const;

  Spec spec_;
  int block_rows_;
  // At most one of each width, each with a panel that is moved back, and one that is kept apart.
  std::array<Run, 5> runs_;
  size_t run_count_ = 0;
  int count_ = 0;
  uint64_t bytes_ = 0;
  // Scratch has the widened panels, then one as int8, and then the scales of blocks.
  uint64_t spare_offset_ = 0, scales_offset_ = 0, scale_bytes_ = 0;
};

}  // namespace flatrun::simd
