#include "core/runtime/stage.h"

#include <algorithm>

#include "core/base/sort.h"
#include "core/runtime/interpreter.h"
#include "core/runtime/partition.h"
#include "core/runtime/planner.h"
#include "core/runtime/subgraph.h"

namespace flatrun {

bool Stage::IsCurrent() const {
  if (!was_prepared_) return false;
  for (const auto& [tensor, shape] : entry_shapes_) {
    if (subgraph_->tensor(tensor).shape() != shape) return false;
  }
  return true;
}

int Stage::EarlyEnd() const { return subgraph_->node(end_ - 1).is_late ? end_ - 1 : end_; }

Status Stage::Prepare() {
  steps_.clear();
  FLATRUN_TRY(SettleShapes());
  FLATRUN_TRY(BuildSteps());
  if (EarlyEnd() < end_) FLATRUN_TRY(MaterializeInputs(end_ - 1));
  FLATRUN_TRY(PlanMemory());
  was_prepared_ = true;
  return Ok();
}

Status Stage::SettleShapes() {
  entry_shapes_.clear();
  Buffer scratch;
  for (int node = begin_; node < EarlyEnd(); ++node) {
    const Known known = subgraph_->node(node).known;
    if (known == Known::kAtLoad) continue;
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

Status Stage::BuildSteps() {
  std::vector<const Delegate*> failed;
  while (const Delegate* delegate = TryBuildSteps(failed)) failed.push_back(delegate);
  for (const Step& step : steps_) {
    if (step.compiled == nullptr) FLATRUN_TRY(MaterializeInputs(step.subset.nodes[0]));
  }
  return Ok();
}

int Stage::ChooseDelegate(int node, const std::vector<const Delegate*>& failed) {
  NodeState& state = subgraph_->nodes_[node];
  const InterpreterOptions& options = subgraph_->interpreter().options();
  state.delegate = nullptr;
  state.declined = nullptr;
  for (int i = 0; i < std::ssize(options.delegates); ++i) {
    Delegate* delegate = options.delegates[i].get();
    const char* why_not = nullptr;
    if (options.resolver.Overrides(state.op.node())) {
      why_not = "the caller supplied its kernel";
    } else if (std::ranges::count(failed, delegate) > 0) {
      why_not = "the delegate failed to compile";
    } else {
      why_not = delegate->Decline(*subgraph_, node);
    }
    if (why_not == nullptr) {
      state.delegate = delegate;
      return i;
    }
    if (state.declined == nullptr) state.declined = why_not;
  }
  return kNoDelegate;
}

const Delegate* Stage::TryBuildSteps(const std::vector<const Delegate*>& failed) {
  std::vector<int> running, position(end_ - begin_, kAbsent);
  std::vector<PartitionNode> claims;
  int last_stateful = kAbsent;
  for (int node = begin_; node < EarlyEnd(); ++node) {
    if (subgraph_->node(node).known != Known::kInRun) continue;
    const int here = position[node - begin_] = static_cast<int>(running.size());
    running.push_back(node);
    PartitionNode& claim = claims.emplace_back();
    claim.owner = ChooseDelegate(node, failed);
    for (const int input : subgraph_->graph().nodes[node].inputs) {
      const int producer = input == kAbsent ? kAbsent : subgraph_->tensor_state(input).producer;
      if (producer >= begin_ && producer < node && position[producer - begin_] != kAbsent) {
        claim.after.push_back(position[producer - begin_]);
      }
    }
    if (!subgraph_->node(node).is_stateful) continue;
    if (last_stateful != kAbsent) claim.after.push_back(last_stateful);
    last_stateful = here;
  }

  steps_.clear();
  std::vector<int> owners;
  for (const NodeGroup& group : Partition(claims)) {
    for (const int member : group.nodes) {
      if (group.owner == kNoDelegate || member == group.nodes[0]) {
        steps_.emplace_back().subset.subgraph = subgraph_;
        owners.push_back(group.owner);
      }
      steps_.back().subset.nodes.push_back(running[member]);
    }
  }
  FindEdges();
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (owners[i] == kNoDelegate) continue;
    Delegate& delegate = *subgraph_->interpreter().options().delegates[owners[i]];
    Result<std::unique_ptr<DelegateKernel>> compiled = delegate.Compile(steps_[i].subset);
    if (!compiled.status.ok()) return &delegate;
    steps_[i].compiled = std::move(compiled.value);
  }
  return nullptr;
}

void Stage::FindEdges() {
  std::vector<int> step_of(end_ - begin_, kAbsent);
  const auto step_that_writes = [&](int tensor) {
    const int producer = subgraph_->tensor_state(tensor).producer;
    return producer >= begin_ && producer < end_ ? step_of[producer - begin_] : kAbsent;
  };
  for (int i = 0; i < std::ssize(steps_); ++i) {
    Subset& subset = steps_[i].subset;
    for (const int index : subset.nodes) {
      const Node& node = subgraph_->graph().nodes[index];
      for (const int input : node.inputs) {
        if (input == kAbsent || subgraph_->tensor_state(input).known == Known::kAtLoad) continue;
        const int writer = step_that_writes(input);
        if (writer == i) continue;
        subset.inputs.push_back(input);
        if (writer != kAbsent) steps_[writer].subset.outputs.push_back(input);
      }
      step_of[index - begin_] = i;
      for (const int output : node.outputs) {
        // A kernel writes all of its outputs, whether or not they are read.
        if (subgraph_->node(index).delegate == nullptr ||
            subgraph_->tensor_state(output).last_reader >= EarlyEnd()) {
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

Status Stage::PlanMemory() {
  const int steps = static_cast<int>(steps_.size());
  // Each step's scratch, and then the tensors.
  std::vector<Block> blocks(steps);
  std::vector<int> planned;
  for (int i = 0; i < steps; ++i) {
    const Step& step = steps_[i];
    blocks[i] = {step.compiled != nullptr ? step.compiled->scratch_bytes()
                                          : subgraph_->node(step.subset.nodes[0]).op.scratch_bytes_,
                 i, i};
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
  const RunControl& control = subgraph_->interpreter().control();
  if (profiler != nullptr) profiler->StartLap();
  while (next < steps_.size()) {
    const Step& step = steps_[next++];
    FLATRUN_TRY(control.Poll());
    if (step.compiled != nullptr) {
      FLATRUN_TRY(step.compiled->Run(step.scratch, profiler));
      continue;
    }
    const int node = step.subset.nodes[0];
    FLATRUN_TRY(subgraph_->RunNode(node));
    if (profiler != nullptr) profiler->EndLap(subgraph_->graph().nodes[node].id);
  }
  if (EarlyEnd() == end_) return Ok();
  FLATRUN_TRY(subgraph_->PrepareNode(end_ - 1));
  FLATRUN_TRY(subgraph_->RunOutsideArena(end_ - 1, late_scratch_));
  if (profiler != nullptr) profiler->EndLap(subgraph_->graph().nodes[end_ - 1].id);
  return Ok();
}

}  // namespace flatrun
