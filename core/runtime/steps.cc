#include "core/runtime/steps.h"

#include <algorithm>
#include <utility>

#include "core/base/sort.h"
#include "core/runtime/interpreter.h"
#include "core/runtime/partition.h"

namespace flatrun {

class StepCutter {
 public:
  StepCutter(Subgraph& subgraph, int begin, int end, const std::vector<const Delegate*>& failed)
      : subgraph_(subgraph),
        options_(subgraph.interpreter().options()),
        begin_(begin),
        end_(end),
        failed_(failed),
        returned_(end - begin) {}

  std::vector<Step> Cut() {
    do {
      Group();
    } while (TakeBackDeclinedSubsets());
    return std::move(steps_);
  }

 private:
  struct Returned {
    const Delegate* by = nullptr;
    const char* reason = nullptr;
  };

  void Group() {
    steps_.clear();
    running_.clear();
    for (const NodeGroup& group : Partition(Claim())) {
      for (const int member : group.nodes) {
        if (group.owner == kNoDelegate || member == group.nodes[0]) {
          Step& step = steps_.emplace_back();
          step.subset.subgraph = &subgraph_;
          if (group.owner != kNoDelegate) step.delegate = options_.delegates[group.owner].get();
        }
        steps_.back().subset.nodes.push_back(running_[member]);
        steps_.back().is_stateful |= subgraph_.node(running_[member]).is_stateful;
      }
    }
    FindEdges();
  }

  bool TakeBackDeclinedSubsets() {
    bool took_back = false;
    for (const Step& step : steps_) {
      // A node goes back only once, so that two delegates cannot pass it to and fro.
      const auto is_new = [&](int node) { return returned_[node - begin_].by == nullptr; };
      if (step.delegate == nullptr || !std::ranges::all_of(step.subset.nodes, is_new)) continue;
      const char* reason = step.delegate->DeclineSubset(step.subset);
      if (reason == nullptr) continue;
      for (const int node : step.subset.nodes) returned_[node - begin_] = {step.delegate, reason};
      took_back = true;
    }
    return took_back;
  }

  // Null if the delegate takes the node.
  const char* Offer(Delegate& delegate, int node) const {
    if (options_.resolver.Overrides(subgraph_.graph().nodes[node])) {
      return "the caller supplied its kernel";
    }
    if (returned_[node - begin_].by == &delegate) return returned_[node - begin_].reason;
    if (std::ranges::count(failed_, &delegate) > 0) return "the delegate failed to compile";
    for (const DelegateFailure& failure : subgraph_.interpreter().delegate_failures()) {
      if (failure.delegate == &delegate && failure.is_dropped) return "the delegate failed";
    }
    const bool is_static = subgraph_.is_entry() && !subgraph_.has_dynamic_tensors();
    if (!is_static && !delegate.allow_dynamic_tensors()) {
      return "the delegate does not allow dynamic tensors";
    }
    return delegate.Decline(subgraph_, node);
  }

  int ChooseOwner(int node) const {
    NodeState& state = subgraph_.nodes_[node];
    state.delegate = nullptr;
    state.declined = nullptr;
    for (int i = 0; i < std::ssize(options_.delegates); ++i) {
      const char* why_not = Offer(*options_.delegates[i], node);
      if (why_not == nullptr) {
        state.delegate = options_.delegates[i].get();
        return i;
      }
      if (state.declined == nullptr) state.declined = why_not;
    }
    return kNoDelegate;
  }

  // What `by_node` holds for the node that writes the tensor, if that is one of ours.
  int OfProducer(const std::vector<int>& by_node, int tensor) const {
    const int producer = tensor == kAbsent ? kAbsent : subgraph_.tensor_state(tensor).producer;
    return producer >= begin_ && producer < end_ ? by_node[producer - begin_] : kAbsent;
  }

  std::vector<PartitionNode> Claim() {
    std::vector<int> position(end_ - begin_, kAbsent);
    std::vector<PartitionNode> claims;
    int last_stateful = kAbsent;
    for (int node = begin_; node < end_; ++node) {
      if (subgraph_.node(node).known != Known::kInRun) continue;
      PartitionNode& claim = claims.emplace_back();
      claim.owner = ChooseOwner(node);
      for (const int input : subgraph_.graph().nodes[node].inputs) {
        const int earlier = OfProducer(position, input);
        if (earlier != kAbsent) claim.after.push_back(earlier);
      }
      const int here = position[node - begin_] = static_cast<int>(running_.size());
      running_.push_back(node);
      if (!subgraph_.node(node).is_stateful) continue;
      if (last_stateful != kAbsent) claim.after.push_back(last_stateful);
      last_stateful = here;
    }
    return claims;
  }

  void FindEdges() {
    std::vector<int> step_of(end_ - begin_, kAbsent);
    for (int i = 0; i < std::ssize(steps_); ++i) {
      Subset& subset = steps_[i].subset;
      for (const int index : subset.nodes) {
        const Node& node = subgraph_.graph().nodes[index];
        for (const int input : node.inputs) {
          if (input == kAbsent || subgraph_.tensor_state(input).known == Known::kAtLoad) continue;
          const int writer = OfProducer(step_of, input);
          if (writer == i) continue;
          subset.inputs.push_back(input);
          if (writer != kAbsent) steps_[writer].subset.outputs.push_back(input);
        }
        step_of[index - begin_] = i;
        for (const int output : node.outputs) {
          // A kernel writes all of its outputs, whether or not they are read.
          if (steps_[i].delegate == nullptr || subgraph_.tensor_state(output).last_reader >= end_) {
            subset.outputs.push_back(output);
          }
        }
      }
    }
    for (Step& step : steps_) {
      for (std::vector<int>* tensors : {&step.subset.inputs, &step.subset.outputs}) {
        SortIndices(*tensors, [](int, int) { return false; });
        tensors->erase(std::unique(tensors->begin(), tensors->end()), tensors->end());
      }
    }
  }

  Subgraph& subgraph_;
  const InterpreterOptions& options_;
  int begin_, end_;
  const std::vector<const Delegate*>& failed_;
  std::vector<Returned> returned_;  // By node, from begin_.
  std::vector<int> running_;        // The nodes that are not folded.
  std::vector<Step> steps_;
};

std::vector<Step> CutIntoSteps(Subgraph& subgraph, int begin, int end,
                               const std::vector<const Delegate*>& failed) {
  return StepCutter(subgraph, begin, end, failed).Cut();
}

}  // namespace flatrun
