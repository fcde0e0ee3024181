#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/allocator.h"
#include "core/graph/shape.h"
#include "core/runtime/delegate.h"

namespace flatrun {

// A run of nodes whose shapes all follow from the shapes that enter it, so that they are prepared,
// shared among delegates and planned together. Only its last node may be a late one. Most graphs
// are a single stage.
class Stage {
 public:
  // One node on its own kernel, or a subset on a delegate's.
  struct Step {
    Subset subset;
    std::unique_ptr<DelegateKernel> compiled;
    std::byte* scratch = nullptr;
  };

  Stage(Subgraph& subgraph, int begin, int end) : subgraph_(&subgraph), begin_(begin), end_(end) {}

  bool was_prepared() const { return was_prepared_; }
  // Whether it was prepared for the shapes that enter it now.
  bool IsCurrent() const;
  void Invalidate() { was_prepared_ = false; }
  Status Prepare();
  // Runs from step `next`, which stays just past the last step that began.
  Status Run(size_t& next, Profiler* profiler);

  const std::vector<Step>& steps() const { return steps_; }

 private:
  // The end of the nodes that are prepared with the stage.
  int EarlyEnd() const;
  Status SettleShapes();
  Status MaterializeInputs(int node);
  Status BuildSteps();
  // Null if every subset compiled, and else the delegate that failed.
  const Delegate* TryBuildSteps(const std::vector<const Delegate*>& failed);
  int ChooseDelegate(int node, const std::vector<const Delegate*>& failed);
  void FindEdges();
  Status PlanMemory();

  Subgraph* subgraph_;
  int begin_, end_;
  bool was_prepared_ = false;
  std::vector<std::pair<int, Shape>> entry_shapes_;
  std::vector<Step> steps_;
  Buffer arena_;
  Buffer late_scratch_;
};

}  // namespace flatrun
