#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/allocator.h"
#include "core/graph/shape.h"
#include "core/runtime/steps.h"

namespace flatrun {

// A run of nodes whose shapes all follow from the shapes that enter it, so that they are prepared,
// shared among delegates and planned together. Only its last node may be a late one. Most graphs
// are a single stage.
class Stage {
 public:
  Stage(Subgraph& subgraph, int begin, int end) : subgraph_(&subgraph), begin_(begin), end_(end) {}

  bool was_prepared() const { return was_prepared_; }
  // Whether it was prepared for the shapes that enter it now.
  bool IsCurrent() const;
  void Invalidate() { was_prepared_ = false; }
  Status Prepare();
  // Runs from step `next`, which stays just past the last step that began.
  Status Run(size_t& next, Profiler* profiler);
  // In place of the delegate that took the subset.
  Status RunOnPlainKernels(const Subset& subset);

  const std::vector<Step>& steps() const { return steps_; }
  // The node that runs after the steps, or kAbsent.
  int late_node() const;

 private:
  Status Poll() const;
  // The end of the nodes that are prepared with the stage.
  int EarlyEnd() const;
  void DropSteps();
  Status SettleShapes();
  Status MaterializeInputs(int node);
  // After a failure, `culprit` is the delegate without which it might succeed, if there is one.
  Status BuildSteps(const std::vector<const Delegate*>& failed, const Delegate*& culprit);
  uint64_t ScratchBytes(const Step& step) const;
  Status PlanMemory();
  Status SyncBuffers(int node);
  Status RunDelegated(const Step& step, Profiler* profiler);

  Subgraph* subgraph_;
  int begin_, end_;
  bool was_prepared_ = false;
  std::vector<std::pair<int, Shape>> entry_shapes_;
  std::vector<Step> steps_;
  Buffer arena_;
  Buffer spare_scratch_;  // For nodes that run outside the arena.
};

}  // namespace flatrun
