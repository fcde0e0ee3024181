#include "core/plan/planner.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/base/allocator.h"
#include "core/base/sort.h"

namespace flatrun {
namespace {

// Blocks that arrive while this many are live get space of their own, which keeps planning linear.
constexpr size_t kMostSharingAtOnce = 256;
constexpr uint64_t kUnplaced = UINT64_MAX;

uint64_t End(const Block& block) { return block.offset + RoundUp(block.bytes, kAlignment); }

// Blocks that are needed one after another, the earliest first.
using Lane = std::vector<int>;

// The placed blocks that are needed at the same time as `block`.
void FindRivals(std::span<const Block> blocks, const std::vector<Lane>& lanes, const Block& block,
                std::vector<int>& rivals) {
  rivals.clear();
  for (const Lane& lane : lanes) {
    const auto has_ended = [&](int other) { return blocks[other].last < block.first; };
    for (auto other = std::ranges::partition_point(lane, has_ended);
         other != lane.end() && blocks[*other].first <= block.last; ++other) {
      if (blocks[*other].offset != kUnplaced) rivals.push_back(*other);
    }
  }
}

uint64_t TightestGap(std::span<const Block> blocks, std::vector<int>& rivals, uint64_t bytes) {
  SortIndices(rivals, [&](int a, int b) { return blocks[a].offset < blocks[b].offset; });
  uint64_t free_from = 0, best = kUnplaced, best_size = UINT64_MAX;
  for (const int rival : rivals) {
    const uint64_t start = blocks[rival].offset;
    if (start >= free_from + bytes && start - free_from < best_size) {
      best = free_from;
      best_size = start - free_from;
    }
    free_from = std::max(free_from, End(blocks[rival]));
  }
  return best == kUnplaced ? free_from : best;
}

}  // namespace

uint64_t PlanArena(std::span<Block> blocks) {
  std::vector<int> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  SortIndices(order, [&](int a, int b) { return blocks[a].first < blocks[b].first; });

  std::vector<Lane> lanes;
  std::vector<int> sharing, apart, rivals;
  for (const int i : order) {
    blocks[i].offset = kUnplaced;
    const auto is_free = [&](const Lane& lane) {
      return blocks[lane.back()].last < blocks[i].first;
    };
    const size_t lane = std::ranges::find_if(lanes, is_free) - lanes.begin();
    if (lane == kMostSharingAtOnce) {
      apart.push_back(i);
      continue;
    }
    if (lane == lanes.size()) lanes.emplace_back();
    lanes[lane].push_back(i);
    sharing.push_back(i);
  }

  SortIndices(sharing, [&](int a, int b) { return blocks[a].bytes > blocks[b].bytes; });
  uint64_t size = 0;
  for (const int i : sharing) {
    FindRivals(blocks, lanes, blocks[i], rivals);
    blocks[i].offset = TightestGap(blocks, rivals, blocks[i].bytes);
    size = std::max(size, End(blocks[i]));
  }
  for (const int i : apart) {
    blocks[i].offset = size;
    size = End(blocks[i]);
  }
  return size;
}

}  // namespace flatrun
