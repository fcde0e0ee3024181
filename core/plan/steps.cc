#include "core/plan/steps.h"

#include <algorithm>
#include <utility>

#include "core/base/sort.h"
#include "core/plan/partition.h"
#include "core/runtime/interpreter.h"

namespace flatrun {

namespace {

class StepCutter {
 public:
  StepCutter(Subgraph& subgraph, const Stage& stage, const Subset* part, Refusals& refusals,
             Plan& plan)
      : subgraph_(subgraph),
        options_(subgraph.interpreter().options()),
        begin_(stage.begin),
        end_(stage.end),
        part_(part),
        refusals_(refusals),
        steps_(plan.steps),
        placements_(plan.placements) {}

  void Cut() {
    do {
      Group();
    } while (TakeBackDeclinedSubsets());
  }

 private:
  void Group() {
    steps_.clear();
    running_.clear();
    const std::vector<PartitionNode> claims = Claim();
    std::vector<NodeGroup> groups = Partition(claims);
    for (int owner = 0; owner < std::ssize(options_.delegates); ++owner) {
      if (options_.delegates[owner]->optimizes()) Postpone(claims, owner, groups);
    }
    for (const NodeGroup& group : groups) {
      for (const int member : group.nodes) {
        if (group.owner == kNoDelegate || member == group.nodes[0]) {
          Step& step = steps_.emplace_back();
          step.subset.subgraph = &subgraph_;
          if (group.owner != kNoDelegate) step.delegate = options_.delegates[group.owner].get();
        }
        Step& step = steps_.back();
        step.subset.nodes.push_back(running_[member]);
        // A plain kernel says so itself, when it writes.
        step.overwrites_state |=
            step.delegate != nullptr && subgraph_.node(running_[member]).is_stateful;
      }
    }
    FindEdges();
  }

  bool TakeBackDeclinedSubsets() {
    bool took_back = false;
    for (const Step& step : steps_) {
      const char* reason =
          step.delegate == nullptr ? nullptr : step.delegate->DeclineSubset(step.subset);
      if (reason == nullptr) continue;
      for (const int node : step.subset.nodes)
        refusals_.of_nodes.insert({node, {step.delegate, reason}});
      took_back = true;
    }
    return took_back;
  }

  // Null if the delegate takes the node.
  const char* Offer(Delegate& delegate, int node) const {
    if (options_.resolver.Overrides(subgraph_.graph().nodes[node])) {
      return "the caller supplied its kernel";
    }
    for (auto [it, end] = refusals_.of_nodes.equal_range(node); it != end; ++it) {
      if (it->second.by == &delegate) return it->second.reason;
    }
    if (std::ranges::count(refusals_.of_stage, &delegate) > 0)
      return "the delegate failed to compile";
    for (const DelegateFailure& failure : subgraph_.interpreter().delegate_failures()) {
      if (failure.delegate == &delegate && failure.is_dropped) return "the delegate failed";
    }
    const bool is_static = subgraph_.is_entry() && !subgraph_.has_dynamic_tensors();
    if (!is_static && !delegate.allow_dynamic_tensors()) {
      return "the delegate does not allow dynamic tensors";
    }
    return delegate.Decline(subgraph_, node);
  }

  int ChooseOwner(int node) {
    Placement& placement = placements_[node - begin_];
    for (int i = 0; i < std::ssize(options_.delegates); ++i) {
      const char* why_not = Offer(*options_.delegates[i], node);
      if (why_not == nullptr) {
        placement.delegate = options_.delegates[i].get();
        return i;
      }
      if (placement.reason == nullptr) placement.reason = why_not;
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
    placements_.assign(end_ - begin_, {});
    std::vector<PartitionNode> claims;
    int last_stateful = kAbsent;
    for (int node = begin_; node < end_; ++node) {
      if (subgraph_.node(node).known != Known::kInRun) continue;
      if (part_ != nullptr && !std::ranges::binary_search(part_->nodes, node)) continue;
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
          if (steps_[i].delegate == nullptr || subgraph_.tensor_state(output).last_reader >= end_ ||
              (part_ != nullptr && std::ranges::binary_search(part_->outputs, output))) {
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
  const Subset* part_;
  Refusals& refusals_;
  std::vector<Step>& steps_;
  std::vector<Placement>& placements_;
  std::vector<int> running_;  // The nodes that are not folded.
};

}  // namespace

void CutIntoSteps(Subgraph& subgraph, const Stage& stage, const Subset* part, Refusals& refusals,
                  Plan& plan) {
  StepCutter(subgraph, stage, part, refusals, plan).Cut();
}

}  // namespace flatrun
