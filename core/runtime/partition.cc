#include "core/runtime/partition.h"

#include <algorithm>
#include <functional>
#include <queue>

namespace flatrun {

std::vector<NodeGroup> Partition(std::span<const PartitionNode> nodes) {
  using EarliestFirst = std::priority_queue<int, std::vector<int>, std::greater<>>;
  // By owner, from kNoDelegate up.
  std::vector<EarliestFirst> ready;
  std::vector<std::vector<int>> followers(nodes.size());
  std::vector<int> waiting_for(nodes.size());
  const auto make_ready = [&](int node) { ready[nodes[node].owner - kNoDelegate].push(node); };

  for (int node = 0; node < std::ssize(nodes); ++node) {
    ready.resize(std::max<size_t>(ready.size(), nodes[node].owner - kNoDelegate + 1));
    for (const int earlier : nodes[node].after) followers[earlier].push_back(node);
    waiting_for[node] = static_cast<int>(nodes[node].after.size());
    if (waiting_for[node] == 0) make_ready(node);
  }

  std::vector<NodeGroup> groups;
  while (true) {
    const auto queue = std::ranges::find(ready, false, &EarliestFirst::empty);
    if (queue == ready.end()) return groups;
    NodeGroup& group = groups.emplace_back();
    group.owner = nodes[queue->top()].owner;
    while (!queue->empty()) {
      const int node = queue->top();
      queue->pop();
      group.nodes.push_back(node);
      for (const int follower : followers[node]) {
        if (--waiting_for[follower] == 0) make_ready(follower);
      }
    }
  }
}

}  // namespace flatrun
