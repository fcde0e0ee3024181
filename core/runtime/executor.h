#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/base/allocator.h"
#include "core/base/function_ref.h"
#include "core/plan/plan.h"

namespace flatrun {

// Runs one subgraph: for each stage it finds the plan for the present shapes, points the tensors
// into an arena, and runs the plan's steps.
class Executor {
 public:
  // Whether preparing takes the arena too, or only checks that the memory cap leaves room for it.
  enum class Arena : uint8_t { kCheck, kTake };

  Executor(Subgraph& subgraph, const std::vector<Stage>& stages);

  // Prepares the first `count` stages. Past the first, the shapes of the last run or of the file
  // stand in for the real ones.
  Status Prepare(size_t count, Arena arena);
  Status Run(Profiler* profiler);
  // From now on the host's runs pause before their first step too, so that the host can see the
  // plan before it decides where to put the inputs' values.
  void PauseOncePrepared() { pauses_once_prepared_ = true; }
  // These two are for a run that has returned Code::kPaused.
  Status Resume(Profiler* profiler);
  // For a host that could not do the work that a step paused for: the other delegates do it.
  Status RunFallback();

  bool is_running() const { return is_running_; }
  // Whether the first stage has a plan for the inputs' present shapes.
  bool IsPrepared() const { return stages_.empty() || IsCurrent(stages_[0]); }
  // Fails if a delegate that cannot follow a resize has taken nodes.
  Status CheckResizable() const;

  // Calls visit(stage, plan) for the stages that are prepared, which are always the first ones.
  void ForEachPlan(FunctionRef<void(const Stage&, const Plan&)> visit) const;
  // As of the latest plan that covered the node.
  const Placement& placement(int node) const { return placements_[node]; }

 private:
  struct StageState {
    const Plan& plan() const { return *plans[0]; }

    Stage stage;
    std::vector<std::unique_ptr<const Plan>> plans;  // The most recently used first.
    bool is_prepared = false;  // Its kernels and shapes are as the first plan expects them.
    bool is_bound = false;     // Its tensors point where the first plan puts them.
    Buffer arena;
  };

  // Counts `work` as a call of the subgraph.
  Status Enter(FunctionRef<Status()> work);
  bool IsCurrent(const StageState& state) const;
  Status PrepareStage(size_t index, Arena arena);
  Status ChoosePlan(size_t index, Arena arena);
  Status Bind(StageState& state);
  void Unbind(StageState& state);
  Status RunStages(Profiler* profiler);
  Status RunStage(StageState& state, Profiler* profiler);
  Status RunDelegated(const Step& step, std::byte* scratch, Profiler* profiler);
  Status RunOnPlainKernels(const Subset& subset);
  Status SyncBuffers(int node);

  Subgraph& subgraph_;
  std::vector<StageState> stages_;
  std::vector<Placement> placements_;
  uint64_t plans_made_ = 0;
  // The interpreter's count of changes to its delegates, when the plans were last checked.
  uint64_t delegate_changes_ = 0;
  // The stage that is running, and the step after the last one that began.
  size_t stage_ = 0, next_step_ = 0;
  bool is_running_ = false;
  bool pauses_once_prepared_ = false;
  // The latest step that fell back, with the plan that stands in for it.
  const Step* fallen_ = nullptr;
  std::unique_ptr<const Plan> fallback_;
  Buffer spare_scratch_;  // For nodes that run outside the arena.
};

}  // namespace flatrun
