// Decides which layers run as one Chain.

#include <algorithm>

#include "core/runtime/run_control.h"
#include "kernels/simd/plan/chain.h"

namespace flatrun::simd {
namespace {

// A smaller value stays in cache anyway.
constexpr uint64_t kLeastWindowedBytes = 192 << 10;
// Each band reads all of a chain's weights, so they have to stay in L2.
constexpr uint64_t kMostWeightBytes = 320 << 10;
constexpr size_t kMostLayers = 24;
// The share of a value that a thread may have to compute again, where it starts, times the threads.
constexpr double kMostOverlap = 0.2;

constexpr int kUnread = -1;
constexpr int kReadWhole = -2;

struct Group {
  std::vector<const Layer*> layers;  // The last first.
  uint64_t weight_bytes = 0;
};

struct Readers {
  int group = kUnread;
  double overlap = 0;
};

// The share of an input that two neighbouring bands both read.
double Overlap(const Layer& layer, int input, uint64_t input_bytes) {
  const int middle = layer.rows / 2;
  if (middle == 0) return 1;
  const int shared = layer.InputRows(input, {middle - 1, middle}).end -
                     layer.InputRows(input, {middle, middle + 1}).begin;
  return std::max(shared, 0) * 1.0 * layer.inputs[input].row_bytes / input_bytes;
}

}  // namespace

Result<std::vector<Chain>> MakeChains(const Program& program, int threads, RunControl& control) {
  std::vector<Group> groups;
  std::vector<Readers> readers(program.values.size());
  for (size_t i = program.layers.size(); i-- > 0;) {
    const Layer& layer = *program.layers[i];
    const Value& output = program.values[layer.output];
    auto [group, overlap] = readers[layer.output];
    if (group == kUnread && output.is_internal()) continue;
    if (group < 0 || !layer.writes_in_order || !output.is_internal() ||
        output.bytes < kLeastWindowedBytes || overlap * threads > kMostOverlap ||
        groups[group].layers.size() == kMostLayers ||
        groups[group].weight_bytes + layer.weight_bytes > kMostWeightBytes ||
        DivideUp(layer.rows, layer.grain) < 2 * threads) {
      group = static_cast<int>(groups.size());
      groups.emplace_back();
      overlap = 0;
    }
    groups[group].layers.push_back(&layer);
    groups[group].weight_bytes += layer.weight_bytes;
    for (int input = 0; input < std::ssize(layer.inputs); ++input) {
      const auto [value, row_bytes] = layer.inputs[input];
      Readers& of_input = readers[value];
      const bool alone = of_input.group == kUnread || of_input.group == group;
      of_input.group = alone && row_bytes > 0 ? group : kReadWhole;
      if (of_input.group == kReadWhole) continue;
      of_input.overlap =
          std::max(of_input.overlap, overlap + Overlap(layer, input, program.values[value].bytes));
    }
  }

  std::vector<Chain> chains;
  for (size_t i = groups.size(); i-- > 0;) {
    FLATRUN_TRY(control.Poll());
    std::ranges::reverse(groups[i].layers);
    chains.emplace_back(std::move(groups[i].layers), threads);
  }
  return chains;
}

}  // namespace flatrun::simd
