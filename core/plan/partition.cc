#include "core/plan/partition.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>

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

void Postpone(std::span<const PartitionNode> nodes, int owner, std::vector<NodeGroup>& groups) {
  constexpr int kUnread = INT32_MAX;
  std::vector<int> group_of(nodes.size()), deadline(nodes.size(), kUnread);
  std::vector<int> last_own;  // By group: the owner's last group up to there.
  for (int i = 0; i < std::ssize(groups); ++i) {
    for (const int node : std::exchange(groups[i].nodes, {})) group_of[node] = i;
    last_own.push_back(groups[i].owner == owner || i == 0 ? i : last_own.back());
  }
  for (size_t node = nodes.size(); node-- > 0;) {
    if (nodes[node].owner == owner && deadline[node] != kUnread) {
      group_of[node] = last_own[deadline[node]];
    }
    for (const int earlier : nodes[node].after) {
      deadline[earlier] = std::min(deadline[earlier], group_of[node]);
    }
  }
  for (int node = 0; node < std::ssize(nodes); ++node) groups[group_of[node]].nodes.push_back(node);
  std::erase_if(groups, [](const NodeGroup& group) { return group.nodes.empty(); });
}

}  // namespace flatrun
