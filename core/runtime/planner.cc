#include "core/runtime/planner.h"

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

uint64_t TightestGap(std::span<const Block> blocks, std::vector<int>& rivals, uint64_t bytes) {
  std::erase_if(rivals, [&](int rival) { return blocks[rival].offset == kUnplaced; });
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

  std::vector<std::vector<int>> rivals(blocks.size());
  std::vector<int> live, sharing, apart;
  for (const int i : order) {
    blocks[i].offset = kUnplaced;
    std::erase_if(live, [&](int other) { return blocks[other].last < blocks[i].first; });
    if (live.size() == kMostSharingAtOnce) {
      apart.push_back(i);
      continue;
    }
    rivals[i] = live;
    for (const int other : live) rivals[other].push_back(i);
    live.push_back(i);
    sharing.push_back(i);
  }

  SortIndices(sharing, [&](int a, int b) { return blocks[a].bytes > blocks[b].bytes; });
  uint64_t size = 0;
  for (const int i : sharing) {
    blocks[i].offset = TightestGap(blocks, rivals[i], blocks[i].bytes);
    size = std::max(size, End(blocks[i]));
  }
  for (const int i : apart) {
    blocks[i].offset = size;
    size = End(blocks[i]);
  }
  return size;
}

}  // namespace flatrun
