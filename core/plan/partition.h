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

// Moves each of one owner's nodes to the last of its groups in which it can run. What only feeds
// one node then ends up beside it, so no pattern that a rewrite looks for is cut in two.
void Postpone(std::span<const PartitionNode> nodes, int owner, std::vector<NodeGroup>& groups);

}  // namespace flatrun
