#include "kernels/simd/products/panels.h"

#include <algorithm>

#include "core/base/allocator.h"
#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

// A kernel takes a few rows at a time through as many panels as stay in L1,
constexpr int kPanelsBytes = 16 << 10;
// and the next panels meet the same rows while those are in L2.
constexpr int kBlockBytes = 96 << 10, kLeastBlockRows = 4 * kGemmGrain;
// Each block reads all the weights again, and wider vectors are through with them sooner.
int BlockRows(const Panels::Spec& spec) {
  const int rows = kBlockBytes / 4 / (spec.steps + spec.columns) / kGemmGrain * kGemmGrain;
  return std::max(rows, kLeastBlockRows) * (CurrentTarget().lanes / 4);
}

constexpr int kLeastWideningRows = 16 * kGemmGrain;
// Two rows go through this many panels in one call. It is a multiple of every PanelsForOneRow.
constexpr int kPanelsForTwoRows = 12;

// Wasm has no prefetch, so the first rows to meet a panel wait for memory, which on x64 delivers
// one stream far more slowly than four. So floats are "warmed": read into L2 first, this many bytes
// at a time. A smaller matrix may well be there already.
constexpr size_t kWarmBytes = 256 << 10;

// Only with relaxed SIMD, whose dot product tells x64 from Arm. Arm has not been timed.
bool GainsByWarming() {
  const Target& target = CurrentTarget();
  return target.registers == 15 && target.has_tall_tile && CurrentInt8Dot() != Int8Dot::kSigned;
}

// Reads a byte of each cache line, in four streams.
void Warm(const volatile std::byte* from, size_t bytes) {
  constexpr size_t kLineBytes = 64, kStreams = 4;
  const size_t stream = bytes / kStreams;
  for (size_t at = 0; at < stream; at += kLineBytes) {
    for (size_t i = 0; i < kStreams; ++i) static_cast<void>(std::byte{from[i * stream + at]});
  }
}

}  // namespace

int BestPanelVectors(Arithmetic arithmetic, int columns, int steps, int rows) {
  const Target& target = CurrentTarget();
  if (target.registers > 15) return target.registers == 32 ? 4 : 2;
  // 3 x 3 takes about 8% fewer instructions than 4 x 2, and as many as 6 x 2, unless it computes
  // more rows twice, or turns one call for a shallow matrix into two.
  const int vectors = DivideUp(columns, target.lanes);
  const bool is_tall = target.has_tall_tile && arithmetic == Arithmetic::kFloat && rows > 40;
  const bool repeats_rows =
      rows >= kFewRows && rows < 64 && RoundUp(rows, 3) * 100 > RoundUp(rows, 4) * 108;
  const bool is_shallow = steps <= 32 && vectors <= 8 && vectors % 3 != 0;
  const bool suits_one_row = rows < kFewRows && vectors < 48 && vectors % 9 != 0;
  return is_tall || !target.has_wide_tile || repeats_rows || is_shallow || suits_one_row ? 2 : 3;
}

Panels::Panels(const Spec& spec) : spec_(spec), block_rows_(BlockRows(spec)) {
  // Each block of rows widens all the weights again.
  if (is_narrow()) block_rows_ = std::max(block_rows_, kLeastWideningRows);
  const int lanes = CurrentTarget().lanes, vectors = DivideUp(spec.columns, lanes);
  if (spec.blocks.values != nullptr) {
    AddRun(2, DivideUp(vectors, 2));
  } else {
    // Panels of about one width. An odd vector joins a panel of two, and is no panel by itself.
    int count = spec.vectors == 2 ? vectors / 2 : DivideUp(vectors, spec.vectors);
    // The last can be moved back only over another.
    count = std::max(count, vectors > 1 && overlaps() ? 2 : 1);
    AddRun(vectors / count + 1, vectors % count);
    AddRun(vectors / count, count - vectors % count);
  }
  if (!is_narrow()) return;
  scales_offset_ = spare_offset_ + uint64_t{1} * CurrentTarget().widest_panel * lanes * depth();
  scale_bytes_ = uint64_t{sizeof(float)} * 2 * lanes * RoundUp(spec.blocks.count, 4);
}

bool Panels::overlaps() const {
  const Target& target = CurrentTarget();
  if (spec_.blocks.values != nullptr) return spec_.columns % (2 * target.lanes) != 0;
  return !target.has_masked_stores && spec_.columns % target.lanes != 0;
}

bool Panels::is_narrow() const {
  const bool is_as_read =
      spec_.storage == Storage::kAsRead ||
      (spec_.storage == Storage::kInt8 && spec_.arithmetic == Arithmetic::kDotInt8);
  return !is_as_read || spec_.blocks.values != nullptr;
}

void Panels::AddRun(int vectors, int count) {
  if (count == 0) return;
  const int lanes = CurrentTarget().lanes, width = lanes * vectors;
  int column = 0;
  for (const Run& run : runs()) column = run.column + run.count * lanes * run.vectors;
  if (overlaps() && count > 1 && column + count * width > spec_.columns) {
    AddRun(vectors, count - 1);
    AddRun(vectors, 1);
    return;
  }
  const uint64_t wide_bytes = uint64_t{4} * width * spec_.steps;
  const uint64_t panel_bytes =
      IsInteger(spec_.storage)
          ? uint64_t{4} * width * DivideUp(depth() / 4, WeightsPerByte(spec_.storage))
          : wide_bytes / (spec_.storage == Storage::kFloat16 ? 2 : 1);
  const int at_once = std::clamp<int>(kPanelsBytes / wide_bytes, 1, count);
  spare_offset_ = std::max(spare_offset_, wide_bytes * at_once);
  runs_[run_count_++] = {vectors,
                         count,
                         at_once,
                         count_,
                         overlaps() ? std::max(std::min(column, spec_.columns - width), 0) : column,
                         static_cast<size_t>(bytes_),
                         static_cast<size_t>(panel_bytes)};
  count_ += count;
  bytes_ += panel_bytes * count;
}

void Panels::MoveLastPanel(const std::byte* to) {
  Run last = runs().back();
  const int before = last.count - 1;
  if (before > 0) runs_[run_count_++ - 1].count = before;
  last.count = 1;
  last.first_panel += before;
  last.column += before * last.vectors * CurrentTarget().lanes;
  last.offset += before * last.panel_bytes;
  last.moved_to = to;
  runs_[run_count_ - 1] = last;
}

// Panels that overlap go to the same part, and narrow ones in pairs too.
int Panels::max_parts() const {
  return overlaps() || CurrentTarget().lanes == 4 ? std::max(count_ / 2, 1) : count_;
}

Range Panels::PanelsOf(Share share) const {
  const auto [part, parts] = share;
  if (parts == 1) return {0, count_};
  return {static_cast<int>(int64_t{count_} * part / parts),
          static_cast<int>(int64_t{count_} * (part + 1) / parts)};
}

const Panels::Run& Panels::RunOf(int panel) const {
  const Run* run = &runs().back();
  while (run->first_panel > panel) --run;
  return *run;
}

int Panels::ColumnOf(int panel) const {
  if (panel == count_) return spec_.columns;
  const Run& run = RunOf(panel);
  return run.column + (panel - run.first_panel) * run.vectors * CurrentTarget().lanes;
}

double Panels::cost() const {
  const double per_step = spec_.arithmetic == Arithmetic::kDotInt16 ? 3 : 2;
  return DivideUp(spec_.columns, CurrentTarget().lanes) * (spec_.steps * per_step + 8);
}

void Panels::ForEach(FunctionRef<void(int, int, size_t)> visit) const {
  const int lanes = CurrentTarget().lanes;
  for (auto run = runs().rbegin(); run != runs().rend(); ++run) {
    for (int i = run->count; i-- > 0;) {
      visit(run->column + i * lanes * run->vectors, run->vectors,
            run->offset + i * run->panel_bytes);
    }
  }
}

Panels::Panel Panels::Find(int column) const {
  const Run* run = &runs().back();
  while (run->column > column) --run;
  const int width = CurrentTarget().lanes * run->vectors, index = (column - run->column) / width;
  return {run->column + index * width, run->vectors, run->offset + index * run->panel_bytes};
}

PanelRun Panels::Slice(const Run& run, const std::byte* weights, int first, int count) const {
  return {.weights = run.moved_to != nullptr ? run.moved_to
                                             : weights + run.offset + first * run.panel_bytes,
          .storage = is_narrow() ? spec_.storage : Storage::kAsRead,
          .vectors = run.vectors,
          .column = run.column + first * CurrentTarget().lanes * run.vectors,
          .count = count,
          .panel_bytes = run.panel_bytes};
}

PanelRun Panels::Widen(PanelRun panels, std::byte* scratch, ByColumn by_column) const {
  const Target& target = CurrentTarget();
  if (panels.storage != Storage::kInt8 || spec_.arithmetic != Arithmetic::kDotInt8) {
    target.WidenPanels(panels, {spec_.arithmetic, depth(), by_column.zeros, by_column.scales},
                       scratch + spare_offset_, scratch);
    panels.weights = scratch;
    panels.panel_bytes = size_t{4} * target.lanes * panels.vectors * spec_.steps;
    if (spec_.arithmetic == Arithmetic::kFloat) panels.blocks = nullptr;
  }
  panels.storage = Storage::kAsRead;
  return panels;
}

PanelRun Panels::Read(const std::byte* weights, int panel, std::byte* scratch,
                      ByColumn by_column) const {
  const Run& run = RunOf(panel);
  const PanelRun stored = Slice(run, weights, panel - run.first_panel, 1);
  return is_narrow() ? Widen(stored, scratch, by_column) : stored;
}

void Panels::MultiplyNarrow(const GemmArgs& args, PanelRun panels, int at_once, Range rows,
                            std::byte* scratch, ByColumn by_column) const {
  const Target& target = CurrentTarget();
  if (spec_.blocks.values != nullptr) {
    panels.blocks = &spec_.blocks;
    panels.scale_room = reinterpret_cast<float*>(scratch + scales_offset_);
  }
  if (by_column.zeros == nullptr && target.WidensInRegisters(args, panels, rows.size())) {
    return target.MultiplyPanels(args, panels, rows.begin, rows.end);
  }
  for (int first = 0; first < panels.count; first += at_once) {
    PanelRun some = panels;
    some.weights += first * panels.panel_bytes;
    some.column += first * panels.vectors * target.lanes;
    some.count = std::min(at_once, panels.count - first);
    target.MultiplyPanels(args, Widen(some, scratch, by_column), rows.begin, rows.end);
  }
}

void Panels::Multiply(GemmArgs args, const std::byte* weights, int rows, Share share,
                      std::byte* scratch, ByColumn by_column) const {
  const Target& target = CurrentTarget();
  args.arithmetic = spec_.arithmetic;
  args.block_steps = spec_.blocks.depth / ElementsPerStep(spec_.arithmetic);
  const auto [begin, end] = PanelsOf(share);
  const bool narrow = is_narrow();
  const size_t first_offset = target.registers > 15 && begin > 0 ? Find(ColumnOf(begin)).offset : 0;
  const bool warms = bytes_ >= kWarmBytes && rows >= kFewRows &&
                     spec_.arithmetic == Arithmetic::kFloat && !narrow && !spec_.is_packed_in_run &&
                     GainsByWarming();
  for (int first = 0, next = 0; first < rows; first = next) {
    next = rows - first < block_rows_ + block_rows_ / 2 ? rows : first + block_rows_;
    for (const Run& run : runs()) {
      const int run_end = std::min(end - run.first_panel, run.count);
      const int at_once = rows == 1 ? run.count : rows == 2 ? kPanelsForTwoRows : run.at_once;
      int first_cold = 0;
      for (int i = std::max(begin - run.first_panel, 0); i < run_end; i += at_once) {
        PanelRun panels = Slice(run, weights, i, std::min(at_once, run_end - i));
        if (target.registers > 15) {
          const bool is_last = run.first_panel + i + panels.count == end;
          const std::byte* const after =
              next == rows && args.next_weights != nullptr ? args.next_weights : weights;
          panels.next =
              is_last ? after + first_offset : panels.weights + panels.count * run.panel_bytes;
        }
        if (warms && first == 0 && i >= first_cold) {
          first_cold = std::min(i + static_cast<int>(kWarmBytes / run.panel_bytes), run_end);
          Warm(panels.weights, (first_cold - i) * run.panel_bytes);
        }
        if (narrow) {
          MultiplyNarrow(args, panels, run.at_once, {first, next}, scratch, by_column);
        } else {
          target.MultiplyPanels(args, panels, first, next);
        }
      }
    }
  }
}

}  // namespace flatrun::simd
