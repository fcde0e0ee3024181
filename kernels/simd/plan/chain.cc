#include "kernels/simd/plan/chain.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace flatrun::simd {
namespace {

// What a band's windows may take together: a part of L2 that leaves room for weights.
constexpr double kBandBytes = 320 << 10;
// In vector instructions. Less work than this is not worth another thread's cache misses.
constexpr double kLeastTaskCost = 20'000;
// A run can be stopped only between tasks. This is some tens of milliseconds.
constexpr double kMostTaskCost = 2e8;
constexpr int kTasksPerThread = 4;
constexpr int kMostBands = 1 << 15;

}  // namespace

Chain::Chain(std::vector<const Layer*> layers, int threads)
    : layers_(std::move(layers)), links_(layers_.size()), threads_(threads) {
  for (size_t i = 0; i < layers_.size(); ++i) {
    for (const Layer::Input& input : layers_[i]->inputs) {
      const auto source = std::ranges::find(layers_, input.value, &Layer::output);
      links_[i].sources.push_back(source == layers_.end() ? kAbsent : source - layers_.begin());
    }
  }
  ChooseBands();
  PlaceWindows();
}

void Chain::ChooseBands() {
  const Layer& last = *layers_.back();
  double cost = 0, window_bytes = 0;
  int most_bands = kMostBands;
  for (const Layer* layer : layers_) {
    cost += layer->cost;
    if (layer != &last) window_bytes += 1.0 * layer->rows * layer->row_bytes;
    most_bands = std::min(most_bands, DivideUp(layer->rows, layer->grain));
  }
  const auto bands_of = [](double whole, double share) {
    return static_cast<int>(std::min(whole / share, 1.0 * kMostBands));
  };
  const int worthwhile = bands_of(cost, kLeastTaskCost);
  threads_ = std::clamp(worthwhile, 1, threads_);
  const int for_threads = threads_ == 1 ? 1 : std::min(worthwhile, threads_ * kTasksPerThread);

  // Where weights outweigh activations, each thread should read its own share of them.
  const bool by_columns = layers_.size() == 1 && last.weight_bytes > last.rows * last.row_bytes &&
                          last.max_parts >= std::min(for_threads, 2 * threads_);
  const auto evenly = [&](int tasks) {
    return tasks > threads_ ? tasks - tasks % threads_ : tasks;
  };
  if (by_columns) {
    parts_ = evenly(std::min(for_threads, last.max_parts));
  } else {
    const int for_cache = bands_of(window_bytes, kBandBytes);
    bands_ = evenly(std::min(std::max(for_threads, RoundUp(for_cache, threads_)), most_bands));
    if (layers_.size() == 1 && bands_ < threads_) parts_ = std::min(threads_, last.max_parts);
  }
  bands_ = std::max(bands_, std::min(bands_of(cost / parts_, kMostTaskCost), most_bands));
  threads_ = std::min(threads_, tasks());
}

Range Chain::Band(int band) const {
  const Layer& last = *layers_.back();
  if (bands_ == 1) return {0, last.rows};
  const int64_t grains = DivideUp(last.rows, last.grain);
  const auto start = [&](int i) {
    return static_cast<int>(std::min<int64_t>(grains * i / bands_ * last.grain, last.rows));
  };
  return {start(band), start(band + 1)};
}

void Chain::PlaceWindows() {
  // A band needs the most when its thread holds nothing from the one before.
  std::vector<int> most_rows(layers_.size());
  std::vector<Window> windows(layers_.size());
  for (int band = 0; band < bands_ && layers_.size() > 1; ++band) {
    FindMissing(Band(band), windows.data());
    for (size_t i = 0; i + 1 < layers_.size(); ++i) {
      most_rows[i] = std::max(most_rows[i], windows[i].needed.size());
    }
  }
  uint64_t offset = RoundUp(layers_.size() * sizeof(Window), kAlignment), scratch_bytes = 0;
  for (size_t i = 0; i < layers_.size(); ++i) {
    links_[i].window_offset = offset;
    offset += RoundUp(uint64_t{1} * most_rows[i] * layers_[i]->row_bytes, kAlignment);
    scratch_bytes = std::max(scratch_bytes, layers_[i]->scratch_bytes);
  }
  scratch_offset_ = offset;
  thread_bytes_ = offset + RoundUp(scratch_bytes + kSpareBytes, kAlignment);
}

void Chain::FindMissing(Range band, Window* windows) const {
  const int last = static_cast<int>(layers_.size()) - 1;
  for (int i = 0; i < last; ++i) windows[i].needed = {INT32_MAX, 0};
  windows[last] = {.needed = band};
  for (int i = last; i >= 0; --i) {
    auto& [held, needed, missing] = windows[i];
    if (needed.empty()) needed = held;
    const bool goes_on = needed.begin >= held.begin && needed.begin < held.end;
    missing = {goes_on ? held.end : needed.begin, needed.end};
    if (missing.empty()) continue;
    for (int input = 0; input < std::ssize(links_[i].sources); ++input) {
      const int source = links_[i].sources[input];
      if (source == kAbsent) continue;
      const Range read = layers_[i]->InputRows(input, missing);
      if (read.empty()) continue;
      const uint64_t theirs = layers_[source]->row_bytes,
                     ours = layers_[i]->inputs[input].row_bytes;
      const auto end = std::min<uint64_t>(DivideUp(read.end * ours, theirs), layers_[source]->rows);
      Range& hull = windows[source].needed;
      hull = {std::min(hull.begin, static_cast<int>(read.begin * ours / theirs)),
              std::max(hull.end, static_cast<int>(end))};
    }
  }
}

void Chain::Start(std::byte* memory) const {
  std::fill_n(reinterpret_cast<Window*>(memory), layers_.size() - 1, Window{});
}

void Chain::RunTask(int task, std::span<const uintptr_t> addresses, std::byte* memory,
                    Profiler* profiler) const {
  auto* windows = reinterpret_cast<Window*>(memory);
  const size_t last = layers_.size() - 1;
  const auto origin = [&](size_t link) {
    return reinterpret_cast<uintptr_t>(memory + links_[link].window_offset) -
           windows[link].held.begin * layers_[link]->row_bytes;
  };
  Job job;
  job.part = task % parts_;
  job.parts = parts_;
  job.scratch = memory + scratch_offset_;
  FindMissing(Band(task / parts_), windows);
  for (size_t i = 0; i <= last; ++i) {
    const Layer& layer = *layers_[i];
    auto& [held, needed, missing] = windows[i];
    if (missing.empty()) continue;
    if (missing.begin > needed.begin && needed.begin > held.begin) {
      std::byte* window = memory + links_[i].window_offset;
      std::memmove(window, window + (needed.begin - held.begin) * layer.row_bytes,
                   (held.end - needed.begin) * layer.row_bytes);
    }
    held = needed;
    job.rows = missing;
    job.output_origin = i == last ? addresses[layer.output] : origin(i);
    for (size_t input = 0; input < layer.inputs.size(); ++input) {
      const int source = links_[i].sources[input];
      job.input_origins[input] =
          source == kAbsent ? addresses[layer.inputs[input].value] : origin(source);
    }
    layer.Run(job);
    if (profiler != nullptr) profiler->EndLap(layer.node);
  }
}

}  // namespace flatrun::simd
