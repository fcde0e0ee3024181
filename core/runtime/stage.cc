#include "core/runtime/stage.h"

#include <algorithm>

#include "core/base/headroom.h"
#include "core/runtime/arena_fence.h"
#include "core/runtime/interpreter.h"
#include "core/runtime/planner.h"
#include "core/runtime/subgraph.h"

namespace flatrun {
namespace {

bool IsInterruption(Status status) {
  return status.code() == Code::kTimeout || status.code() == Code::kCancelled;
}

}  // namespace

bool Stage::IsCurrent() const {
  if (!was_prepared_) return false;
  for (const auto& [tensor, shape] : entry_shapes_) {
    if (subgraph_->tensor(tensor).shape() != shape) return false;
  }
  return true;
}

Status Stage::Poll() const { return subgraph_->interpreter().control().Poll(); }

int Stage::EarlyEnd() const { return subgraph_->node(end_ - 1).is_late ? end_ - 1 : end_; }

int Stage::late_node() const { return EarlyEnd() < end_ ? end_ - 1 : kAbsent; }

Status Stage::Prepare() {
  DropSteps();
  FLATRUN_TRY(SettleShapes());
  std::vector<const Delegate*> failed;
  while (true) {
    const Delegate* culprit = nullptr;
    const Status status = BuildSteps(failed, culprit);
    was_prepared_ = status.ok();
    if (status.ok()) return status;
    DropSteps();
    if (culprit == nullptr || IsInterruption(status)) return status;
    // A delegate may report an interruption as a failure of its own.
    FLATRUN_TRY(Poll());
    subgraph_->interpreter().NoteFailure(*culprit, "compile", false);
    failed.push_back(culprit);
  }
}

// No tensor is left pointing into an arena that is about to move.
void Stage::DropSteps() {
  for (const Step& step : steps_) {
    for (const int output : step.subset.outputs) {
      Tensor& tensor = subgraph_->tensor(output);
      if (!tensor.info().is_variable) tensor.TakeBuffer();
    }
  }
  steps_.clear();
}

Status Stage::SettleShapes() {
  entry_shapes_.clear();
  Buffer scratch;
  for (int node = begin_; node < EarlyEnd(); ++node) {
    const Known known = subgraph_->node(node).known;
    if (known == Known::kAtLoad) continue;
    FLATRUN_TRY(Poll());
    FLATRUN_TRY(subgraph_->PrepareNode(node));
    for (const int input : subgraph_->graph().nodes[node].inputs) {
      if (input == kAbsent) continue;
      const TensorState& state = subgraph_->tensor_state(input);
      if (state.known == Known::kInRun && state.producer < begin_) {
        entry_shapes_.emplace_back(input, subgraph_->tensor(input).shape());
      }
    }
    if (known == Known::kInPrepare) {
      FLATRUN_TRY(MaterializeInputs(node));
      FLATRUN_TRY(subgraph_->RunOutsideArena(node, scratch));
    }
  }
  return Ok();
}

Status Stage::MaterializeInputs(int node) {
  for (const int input : subgraph_->graph().nodes[node].inputs) {
    FLATRUN_TRY(subgraph_->Materialize(input));
  }
  return Ok();
}

Status Stage::BuildSteps(const std::vector<const Delegate*>& failed, const Delegate*& culprit) {
  // The last attempt may have drawn on the headroom.
  FLATRUN_TRY(Headroom::Check());
  steps_ = CutIntoSteps(*subgraph_, begin_, EarlyEnd(), failed);
  // A delegate may have declined nodes only because it was interrupted.
  FLATRUN_TRY(Poll());
  const Delegate* hungriest = nullptr;
  uint64_t most_scratch = 0;
  for (Step& step : steps_) {
    if (step.delegate == nullptr) continue;
    culprit = step.delegate;
    FLATRUN_TRY_ASSIGN(step.compiled, step.delegate->Compile(step.subset));
    if (step.compiled == nullptr) return Fail(Code::kFailed, "it returned no kernel");
    if (step.compiled->scratch_bytes() <= most_scratch) continue;
    most_scratch = step.compiled->scratch_bytes();
    hungriest = step.delegate;
  }
  culprit = hungriest;
  FLATRUN_TRY(PlanMemory());
  culprit = nullptr;
  for (const Step& step : steps_) {
    if (step.delegate == nullptr) FLATRUN_TRY(MaterializeInputs(step.subset.nodes[0]));
  }
  return late_node() == kAbsent ? Ok() : MaterializeInputs(late_node());
}

uint64_t Stage::ScratchBytes(const Step& step) const {
  if (step.compiled != nullptr) return step.compiled->scratch_bytes();
  return subgraph_->node(step.subset.nodes[0]).op.scratch_bytes_;
}

Status Stage::PlanMemory() {
  const int steps = static_cast<int>(steps_.size());
  // Each step's scratch, and then the tensors.
  std::vector<Block> blocks(steps);
  std::vector<int> planned;
  for (int i = 0; i < steps; ++i) {
    const Step& step = steps_[i];
    blocks[i] = {ScratchBytes(step), i, i};
    // Keeps the sum of the sizes from wrapping round.
    if (blocks[i].bytes > UINT32_MAX) return OverLimit("a step needs {} bytes", blocks[i].bytes);
    for (const int input : step.subset.inputs) {
      const TensorState& state = subgraph_->tensor_state(input);
      if (state.producer >= begin_ && state.block != kAbsent) {
        blocks[state.block].last = std::max(blocks[state.block].last, i);
      }
    }
    for (const int output : step.subset.outputs) {
      Tensor& tensor = subgraph_->tensor(output);
      if (tensor.type() == Type::kString || tensor.info().is_variable) {
        FLATRUN_TRY(tensor.Allocate());
        continue;
      }
      TensorState& state = subgraph_->tensor_states_[output];
      state.block = static_cast<int>(blocks.size());
      blocks.push_back({tensor.byte_size(), i, state.last_reader >= EarlyEnd() ? steps : i});
      planned.push_back(output);
    }
  }

  for (Block& block : blocks) block.bytes += ArenaFence::kGap;
  FLATRUN_TRY(arena_.Reserve(subgraph_->interpreter().allocator(), PlanArena(blocks)));
  for (int i = 0; i < steps; ++i) {
    steps_[i].scratch = arena_.data() + blocks[i].offset;
    subgraph_->nodes_[steps_[i].subset.nodes[0]].op.scratch_ = steps_[i].scratch;
  }
  for (const int tensor : planned) {
    const Block& block = blocks[subgraph_->tensor_state(tensor).block];
    subgraph_->tensor(tensor).Borrow(arena_.data() + block.offset);
  }
  if (subgraph_->interpreter().options().poison_arena) {
    std::fill_n(arena_.data(), arena_.size(), std::byte{0xff});
  }
  return Ok();
}

Status Stage::Run(size_t& next, Profiler* profiler) {
  Interpreter& interpreter = subgraph_->interpreter();
  if (profiler != nullptr) profiler->StartLap();
  while (next < steps_.size()) {
    const Step& step = steps_[next++];
    FLATRUN_TRY(Poll());
    const ArenaFence fence(arena_, step, kHasAddressSanitizer ? ScratchBytes(step) : 0);
    if (step.delegate != nullptr) {
      FLATRUN_TRY(RunDelegated(step, profiler));
      continue;
    }
    const int node = step.subset.nodes[0];
    if (!interpreter.buffers().empty()) FLATRUN_TRY(SyncBuffers(node));
    FLATRUN_TRY(subgraph_->RunNode(node));
    if (profiler != nullptr) profiler->EndLap(subgraph_->graph().nodes[node].id);
  }
  const int late = late_node();
  if (late == kAbsent) return Ok();
  FLATRUN_TRY(Poll());
  FLATRUN_TRY(SyncBuffers(late));
  FLATRUN_TRY(subgraph_->PrepareNode(late));
  FLATRUN_TRY(subgraph_->RunOutsideArena(late, spare_scratch_));
  if (profiler != nullptr) profiler->EndLap(subgraph_->graph().nodes[late].id);
  return Ok();
}

Status Stage::SyncBuffers(int node) {
  const Node& ends = subgraph_->graph().nodes[node];
  return subgraph_->interpreter().buffers().Sync(*subgraph_, nullptr, ends.inputs, ends.outputs);
}

Status Stage::RunDelegated(const Step& step, Profiler* profiler) {
  const Subset& subset = step.subset;
  Interpreter& interpreter = subgraph_->interpreter();
  FLATRUN_TRY(interpreter.buffers().Sync(*subgraph_, step.delegate, subset.inputs, subset.outputs));
  const size_t laps = profiler == nullptr ? 0 : profiler->laps().size();
  if (step.is_stateful) interpreter.state().WillOverwrite();
  Status status = step.compiled->Run(step.scratch, profiler);
  if (!status.ok() && !IsInterruption(status) && status.code() != Code::kPaused &&
      status.code() != Code::kInvalid) {
    interpreter.NoteFailure(*step.delegate, "run", true);
    // State that the delegate may have changed already must not be changed twice.
    if (!step.is_stateful) status = RunOnPlainKernels(subset);
  }
  if (profiler != nullptr && profiler->laps().size() == laps) {
    profiler->EndLap(subgraph_->graph().nodes[subset.nodes[0]].id);
  }
  return status;
}

Status Stage::RunOnPlainKernels(const Subset& subset) {
  Headroom headroom;
  FLATRUN_TRY(headroom.Reserve(subgraph_->bookkeeping_bytes_));
  for (const int node : subset.nodes) {
    FLATRUN_TRY(Poll());
    FLATRUN_TRY(MaterializeInputs(node));
    FLATRUN_TRY(SyncBuffers(node));
    FLATRUN_TRY(subgraph_->RunOutsideArena(node, spare_scratch_));
  }
  return Ok();
}

}  // namespace flatrun
