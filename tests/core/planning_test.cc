// Properties of the planner and the partitioner, on seeded random problems.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "core/base/allocator.h"
#include "core/plan/partition.h"
#include "core/plan/planner.h"

namespace flatrun {
namespace {

std::mt19937 Seeded(int seed) { return std::mt19937(seed); }

bool Collide(const Block& a, const Block& b) {
  return a.first <= b.last && b.first <= a.last && a.bytes > 0 && b.bytes > 0 &&
         a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
}

void ExpectSoundPlan(std::vector<Block> blocks) {
  const uint64_t size = PlanArena(blocks);
  for (size_t i = 0; i < blocks.size(); ++i) {
    ASSERT_EQ(blocks[i].offset % kAlignment, 0U);
    ASSERT_LE(blocks[i].offset + blocks[i].bytes, size);
    for (size_t j = 0; j < i; ++j) ASSERT_FALSE(Collide(blocks[i], blocks[j])) << i << ", " << j;
  }
}

TEST(Planner, LiveBlocksNeverOverlap) {
  std::mt19937 random = Seeded(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Block> blocks(random() % 40);
    for (Block& block : blocks) {
      const int first = static_cast<int>(random() % 20);
      block = {random() % 8 == 0 ? 0 : random() % 3000, first,
               first + static_cast<int>(random() % 6)};
    }
    ExpectSoundPlan(blocks);
  }
}

TEST(Planner, HundredsOfBlocksMayLiveAtOnce) {
  std::vector<Block> blocks;
  for (int i = 0; i < 400; ++i) blocks.push_back({100, i, i + 300});
  ExpectSoundPlan(blocks);
}

TEST(Planner, AChainNeedsTwoBlocks) {
  std::vector<Block> blocks;
  for (int i = 0; i < 100; ++i) blocks.push_back({1024, i, i + 1});
  EXPECT_EQ(PlanArena(blocks), 2048U);
}

TEST(Planner, TakesAtMostTwiceWhatIsLiveAtOnceOnGraphsWithShortLives) {
  std::mt19937 random = Seeded(4);
  for (int round = 0; round < 100; ++round) {
    std::vector<Block> blocks;
    std::vector<uint64_t> live(60);
    for (int step = 0; step < 50; ++step) {
      const Block block = {(1 + random() % 50) * kAlignment, step,
                           step + static_cast<int>(random() % 5)};
      for (int i = block.first; i <= block.last; ++i) live[i] += block.bytes;
      blocks.push_back(block);
    }
    ASSERT_LE(PlanArena(blocks), 2 * std::ranges::max(live));
  }
}

std::vector<PartitionNode> RandomNodes(std::mt19937& random, int delegates) {
  std::vector<PartitionNode> nodes(random() % 30);
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes[i].owner = static_cast<int>(random() % (delegates + 1)) + kNoDelegate;
    while (i > 0 && random() % 3 != 0) nodes[i].after.push_back(static_cast<int>(random() % i));
  }
  return nodes;
}

TEST(Partition, EachNodeRunsOnceWithItsOwnerAfterWhatItNeeds) {
  std::mt19937 random = Seeded(2);
  for (int round = 0; round < 300; ++round) {
    const std::vector<PartitionNode> nodes = RandomNodes(random, 3);
    std::vector<int> runs(nodes.size());
    for (const NodeGroup& group : Partition(nodes)) {
      ASSERT_TRUE(std::ranges::is_sorted(group.nodes));
      for (const int node : group.nodes) {
        ASSERT_EQ(nodes[node].owner, group.owner);
        for (const int earlier : nodes[node].after) ASSERT_EQ(runs[earlier], 1);
        ++runs[node];
      }
    }
    ASSERT_EQ(std::ranges::count(runs, 1), std::ssize(nodes));
  }
}

TEST(Partition, NoNodeCouldHaveJoinedAnEarlierGroupOfItsOwner) {
  std::mt19937 random = Seeded(5);
  for (int round = 0; round < 300; ++round) {
    const std::vector<PartitionNode> nodes = RandomNodes(random, 3);
    std::vector<bool> has_run(nodes.size());
    const auto is_done = [&](int node) -> bool { return has_run[node]; };
    for (const NodeGroup& group : Partition(nodes)) {
      for (const int node : group.nodes) has_run[node] = true;
      for (int node = 0; node < std::ssize(nodes); ++node) {
        if (is_done(node) || nodes[node].owner != group.owner) continue;
        ASSERT_FALSE(std::ranges::all_of(nodes[node].after, is_done)) << round << ": " << node;
      }
    }
  }
}

// No partition has fewer subsets than the most times that one path enters the delegate.
TEST(Partition, OneDelegateGetsTheFewestSubsets) {
  std::mt19937 random = Seeded(3);
  for (int round = 0; round < 300; ++round) {
    const std::vector<PartitionNode> nodes = RandomNodes(random, 1);
    std::vector<int> entries;
    int fewest = 0;
    for (const PartitionNode& node : nodes) {
      int most = node.owner == 0 ? 1 : 0;
      for (const int earlier : node.after) {
        const bool enters = node.owner == 0 && nodes[earlier].owner != 0;
        most = std::max(most, entries[earlier] + (enters ? 1 : 0));
      }
      fewest = std::max(fewest, entries.emplace_back(most));
    }
    ASSERT_EQ(std::ranges::count(Partition(nodes), 0, &NodeGroup::owner), fewest);
  }
}

}  // namespace
}  // namespace flatrun
