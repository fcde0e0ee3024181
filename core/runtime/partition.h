#pragma once

#include <span>
#include <vector>

namespace flatrun {

// The owner of the nodes that no delegate takes.
constexpr int kNoDelegate = -1;

struct PartitionNode {
  int owner = kNoDelegate;
  std::vector<int> after;  // Earlier nodes that must run first, for their data or their effects.
};

struct NodeGroup {
  int owner = kNoDelegate;
  std::vector<int> nodes;  // Ascending.
};

// Cuts nodes into groups of one owner, in an order in which they can run. Each delegate's group is
// put off and then made as large as it can be, which gives one delegate the fewest.
std::vector<NodeGroup> Partition(std::span<const PartitionNode> nodes);

}  // namespace flatrun
