#include "core/runtime/executor.h"

#include <algorithm>
#include <utility>

#include "core/base/headroom.h"
#include "core/plan/compile.h"
#include "core/runtime/arena_fence.h"
#include "core/runtime/interpreter.h"

namespace flatrun {
namespace {

// Of each stage: enough for a service that sees a few batch sizes or sequence lengths.
constexpr size_t kMostCachedPlans = 4;

bool MayBeCached(const Plan& plan) {
  return std::ranges::all_of(plan.steps, [](const Step& step) {
    return step.delegate == nullptr || step.delegate->allow_cached_kernels();
  });
}

}  // namespace

Executor::Executor(Subgraph& subgraph, const std::vector<Stage>& stages)
    : subgraph_(subgraph), placements_(subgraph.graph().nodes.size()) {
  for (const Stage& stage : stages) stages_.push_back({stage});
}

Status Executor::Enter(FunctionRef<Status()> work) {
  Interpreter& interpreter = subgraph_.interpreter();
  FLATRUN_TRY(interpreter.faults().Check(subgraph_.index()));
  if (is_running_) return Invalid("subgraph {} is already running", subgraph_.index());
  FLATRUN_TRY(interpreter.control().EnterCall());
  is_running_ = true;
  const Status status = work();
  is_running_ = false;
  interpreter.control().LeaveCall();
  return status;
}

bool Executor::IsCurrent(const StageState& state) const {
  if (!state.is_prepared) return false;
  for (const auto& [tensor, shape] : state.plan().key.entry_shapes) {
    if (subgraph_.tensor(tensor).shape() != shape) return false;
  }
  return true;
}

Status Executor::CheckResizable() const {
  const bool delegates_changed = delegate_changes_ != subgraph_.interpreter().delegate_changes();
  if (stages_.empty() || !stages_[0].is_prepared || delegates_changed) return Ok();
  for (const Step& step : stages_[0].plan().steps) {
    if (step.delegate == nullptr || step.delegate->allow_dynamic_tensors()) continue;
    return Invalid("the inputs cannot be resized: delegate \"{}\" does not allow dynamic tensors",
                   step.delegate->name());
  }
  return Ok();
}

void Executor::ForEachPlan(FunctionRef<void(const Stage&, const Plan&)> visit) const {
  for (size_t i = 0; i < stages_.size() && stages_[i].is_prepared; ++i) {
    visit(stages_[i].stage, stages_[i].plan());
  }
}

Status Executor::Prepare(size_t count, Arena arena) {
  return Enter([&] {
    for (size_t i = 0; i < std::min(count, stages_.size()); ++i)
      FLATRUN_TRY(PrepareStage(i, arena));
    return Ok();
  });
}

Status Executor::PrepareStage(size_t index, Arena arena) {
  Interpreter& interpreter = subgraph_.interpreter();
  StageState& state = stages_[index];
  const uint64_t changes = interpreter.delegate_changes();
  if (index == 0 && std::exchange(delegate_changes_, changes) != changes) state.is_prepared = false;
  if (!IsCurrent(state)) {
    if (index == 0) FLATRUN_TRY(CheckResizable());
    FLATRUN_TRY(ChoosePlan(index, arena));
  }
  if (arena == Arena::kCheck || state.is_bound) return Ok();
  // A plan that was made earlier may not fit any more, where a leaner one would.
  while (!state.arena.Reserve(interpreter.allocator(), state.plan().arena_bytes).ok()) {
    state.plans.erase(state.plans.begin());
    FLATRUN_TRY(ChoosePlan(index, arena));
  }
  return Bind(state);
}

Status Executor::ChoosePlan(size_t index, Arena arena) {
  StageState& state = stages_[index];
  // Later stages may hold values that follow from this one's shapes.
  state.is_prepared = false;
  for (size_t i = index + 1; i < stages_.size() && stages_[i].is_prepared; ++i) {
    stages_[i].is_prepared = false;
  }
  Unbind(state);
  fallen_ = nullptr;
  // The others stay until the new plan is made, which then finds their packed weights in the store.
  std::erase_if(state.plans, [](const auto& plan) { return !MayBeCached(*plan); });

  Headroom headroom;
  FLATRUN_TRY(headroom.Reserve(subgraph_.bookkeeping_bytes()));
  FLATRUN_TRY_ASSIGN(PlanKey key, SettleShapes(subgraph_, state.stage));
  key.context = index == 0 ? delegate_changes_ : stages_[index - 1].plan().number;
  auto found = std::ranges::find_if(state.plans, [&](const auto& it) { return it->key == key; });
  if (found == state.plans.end()) {
    Allocator& allocator = subgraph_.interpreter().allocator();
    const auto find_room = [&](uint64_t bytes) {
      return arena == Arena::kTake ? state.arena.Reserve(allocator, bytes)
                                   : allocator.CheckRoom(bytes);
    };
    FLATRUN_TRY_ASSIGN(std::unique_ptr<Plan> plan, Compile(subgraph_, state.stage, find_room));
    plan->key = std::move(key);
    plan->number = ++plans_made_;
    if (state.plans.size() == kMostCachedPlans) state.plans.pop_back();
    state.plans.push_back(std::move(plan));
    found = state.plans.end() - 1;
  }
  std::rotate(state.plans.begin(), found, found + 1);
  std::ranges::copy(state.plan().placements, placements_.begin() + state.stage.begin);
  state.is_prepared = true;
  return Ok();
}

Status Executor::Bind(StageState& state) {
  const Plan& plan = state.plan();
  for (const Step& step : plan.steps) {
    for (const int output : step.subset.outputs) {
      Tensor& tensor = subgraph_.tensor(output);
      if (tensor.type() == Type::kString || tensor.info().is_variable)
        FLATRUN_TRY(tensor.Allocate());
    }
  }
  for (const auto& [tensor, offset] : plan.homes) {
    subgraph_.tensor(tensor).Borrow(state.arena.data() + offset);
  }
  if (subgraph_.interpreter().options().poison_arena) {
    std::fill_n(state.arena.data(), state.arena.size(), std::byte{0xff});
  }
  state.is_bound = true;
  return Ok();
}

// No tensor is left pointing into an arena that is about to move.
void Executor::Unbind(StageState& state) {
  if (!std::exchange(state.is_bound, false)) return;
  for (const Step& step : state.plan().steps) {
    for (const int output : step.subset.outputs) {
      Tensor& tensor = subgraph_.tensor(output);
      if (!tensor.info().is_variable) tensor.TakeBuffer();
    }
  }
}

Status Executor::Run(Profiler* profiler) {
  const bool pauses = pauses_once_prepared_ && !subgraph_.interpreter().control().is_in_call();
  return Enter([&] {
    stage_ = next_step_ = 0;
    if (!pauses) return RunStages(profiler);
    if (!stages_.empty()) FLATRUN_TRY(PrepareStage(0, Arena::kTake));
    return Status(Code::kPaused);
  });
}

Status Executor::Resume(Profiler* profiler) {
  if (!stages_.empty() && !IsCurrent(stages_[stage_])) {
    return Invalid("an input was resized while the run was paused");
  }
  return Enter([&] { return RunStages(profiler); });
}

Status Executor::RunFallback() {
  return Enter([&] {
    const StageState& state = stages_[stage_];
    const Step& paused = state.plan().steps[next_step_ - 1];
    Headroom headroom;
    FLATRUN_TRY(headroom.Reserve(subgraph_.bookkeeping_bytes()));
    if (fallen_ != &paused) {
      FLATRUN_TRY_ASSIGN(fallback_, CompileFallback(subgraph_, state.stage, paused));
      fallen_ = &paused;
    }
    for (const Step& step : fallback_->steps) {
      if (step.delegate == nullptr) {
        FLATRUN_TRY(RunOnPlainKernels(step.subset));
        continue;
      }
      for (const int output : step.subset.outputs) FLATRUN_TRY(subgraph_.tensor(output).Allocate());
      FLATRUN_TRY(spare_scratch_.Reserve(subgraph_.interpreter().allocator(), step.scratch_bytes));
      FLATRUN_TRY(RunDelegated(step, spare_scratch_.data(), nullptr));
    }
    return Ok();
  });
}

Status Executor::RunStages(Profiler* profiler) {
  // Polled here too, for a loop whose body has no nodes.
  FLATRUN_TRY(subgraph_.interpreter().control().Poll());
  FLATRUN_TRY(subgraph_.MaterializeOutputs());
  for (; stage_ < stages_.size(); ++stage_, next_step_ = 0) {
    if (next_step_ == 0) FLATRUN_TRY(PrepareStage(stage_, Arena::kTake));
    FLATRUN_TRY(RunStage(stages_[stage_], profiler));
  }
  return Ok();
}

Status Executor::RunStage(StageState& state, Profiler* profiler) {
  Interpreter& interpreter = subgraph_.interpreter();
  const Plan& plan = state.plan();
  for (const auto& [tensor, target] : plan.aliases) {
    // Not after a pause, in which a fallback may have given the tensor memory of its own.
    if (next_step_ == 0) subgraph_.tensor(tensor).Borrow(subgraph_.tensor(target).bytes());
  }
  if (profiler != nullptr) profiler->StartLap();
  while (next_step_ < plan.steps.size()) {
    const Step& step = plan.steps[next_step_++];
    FLATRUN_TRY(interpreter.control().Poll());
    const ArenaFence fence(state.arena, step);
    std::byte* const scratch = state.arena.data() + step.scratch_offset;
    if (step.overwrites_state) interpreter.state().WillOverwrite();
    if (step.delegate != nullptr) {
      FLATRUN_TRY(RunDelegated(step, scratch, profiler));
      continue;
    }
    const int node = step.subset.nodes[0];
    if (!interpreter.buffers().empty()) FLATRUN_TRY(SyncBuffers(node));
    FLATRUN_TRY(subgraph_.RunNode(node, scratch));
    if (profiler != nullptr) profiler->EndLap(subgraph_.graph().nodes[node].id);
  }

  const int late = state.stage.late_node;
  if (late == kAbsent) return Ok();
  FLATRUN_TRY(interpreter.control().Poll());
  FLATRUN_TRY(SyncBuffers(late));
  FLATRUN_TRY(subgraph_.PrepareNode(late));
  FLATRUN_TRY(subgraph_.RunOutsideArena(late, spare_scratch_));
  if (profiler != nullptr) profiler->EndLap(subgraph_.graph().nodes[late].id);
  return Ok();
}

Status Executor::SyncBuffers(int node) {
  const Node& ends = subgraph_.graph().nodes[node];
  return subgraph_.interpreter().buffers().Sync(subgraph_, nullptr, ends.inputs, ends.outputs);
}

Status Executor::RunDelegated(const Step& step, std::byte* scratch, Profiler* profiler) {
  const Subset& subset = step.subset;
  Interpreter& interpreter = subgraph_.interpreter();
  FLATRUN_TRY(interpreter.buffers().Sync(subgraph_, step.delegate, subset.inputs, subset.outputs));
  const size_t laps = profiler == nullptr ? 0 : profiler->laps().size();
  Status status = step.compiled->Run(scratch, profiler);
  if (!status.ok() && !IsInterruption(status) && status.code() != Code::kPaused &&
      status.code() != Code::kInvalid) {
    interpreter.NoteFailure(*step.delegate, "run", true);
    // State that the delegate may have changed already must not be changed twice.
    if (!step.overwrites_state) status = RunOnPlainKernels(subset);
  }
  if (profiler != nullptr && profiler->laps().size() == laps) {
    profiler->EndLap(subgraph_.graph().nodes[subset.nodes[0]].id);
  }
  return status;
}

Status Executor::RunOnPlainKernels(const Subset& subset) {
  Headroom headroom;
  FLATRUN_TRY(headroom.Reserve(subgraph_.bookkeeping_bytes()));
  for (const int node : subset.nodes) {
    FLATRUN_TRY(subgraph_.interpreter().control().Poll());
    FLATRUN_TRY(subgraph_.MaterializeInputs(node));
    FLATRUN_TRY(SyncBuffers(node));
    FLATRUN_TRY(subgraph_.RunOutsideArena(node, spare_scratch_));
  }
  return Ok();
}

}  // namespace flatrun
