#include "core/runtime/subgraph.h"

#include <algorithm>
#include <utility>

#include "core/base/headroom.h"
#include "core/runtime/folder.h"
#include "core/runtime/interpreter.h"

namespace flatrun {

bool Subgraph::is_inlined_away() const {
  return was_inlined_ && !is_entry_ && (stages_.empty() || !stages_[0].was_prepared());
}

Status Subgraph::PrepareNode(int index) {
  NodeState& state = nodes_[index];
  state.op.scratch_bytes_ = 0;
  return state.kernel->Prepare(state.op).At("{}", state.op.node());
}

Status Subgraph::RunNode(int index) {
  NodeState& state = nodes_[index];
  if (state.uses_variable_tensors) interpreter_.state().WillOverwrite();
  Status status = state.kernel->Run(state.op);
  if (status.ok()) return status;
  // A kernel's own progress, such as the turn of a loop, could not be taken up again.
  if (status.code() == Code::kPaused) {
    status = Fail(Code::kFailed, "only a delegate in the subgraph that the host runs may pause");
  }
  return status.At("{}", state.op.node());
}

Status Subgraph::RunOutsideArena(int index, Buffer& scratch) {
  OpContext& op = nodes_[index].op;
  Status status = scratch.Reserve(interpreter_.allocator(), op.scratch_bytes_);
  op.scratch_ = scratch.data();
  for (int i = 0; i < op.output_count() && !nodes_[index].has_dynamic_outputs; ++i) {
    if (status.ok()) status = op.output(i).Allocate();
  }
  FLATRUN_TRY(status.ok() ? RunNode(index) : status.At("{}", op.node()));
  for (int i = 0; i < op.output_count(); ++i) {
    const Tensor& output = op.output(i);
    if (output.bytes() == nullptr && output.count() > 0 && output.type() != Type::kVariant) {
      return Fail(Code::kFailed, "{}: its kernel gave {} no value", {op.node(), output});
    }
  }
  return Ok();
}

Status Subgraph::Materialize(int tensor) { return Folder(*this).Materialize(tensor); }

Status Subgraph::MaterializeOutputs() {
  for (const int output : graph_.outputs) FLATRUN_TRY(Materialize(output));
  has_folded_outputs_ = true;
  return Ok();
}

Status Subgraph::Peek(int tensor, FunctionRef<Status(const Tensor&)> use) {
  return Folder(*this).Peek(tensor, use);
}

Status Subgraph::CheckResizable() const {
  if (stages_.empty() || delegates_changed_) return Ok();
  for (const Step& step : stages_[0].steps()) {
    if (step.delegate == nullptr || step.delegate->allow_dynamic_tensors()) continue;
    return Invalid("the inputs cannot be resized: delegate \"{}\" does not allow dynamic tensors",
                   step.delegate->name());
  }
  return Ok();
}

Status Subgraph::ResizeInput(int i, const Shape& shape) {
  if (i < 0 || i >= input_count()) return Invalid("input {} does not exist", i);
  FLATRUN_TRY(shape.Check());
  Tensor& tensor = input(i);
  const Shape before = tensor.shape();
  if (shape == before && tensor.bytes() != nullptr) return Ok();
  FLATRUN_TRY(CheckResizable());
  FLATRUN_TRY(tensor.SetShape(shape));
  interpreter_.buffers().SetStale(tensor, false);
  const Status status = tensor.Allocate();
  if (!status.ok()) FLATRUN_TRY(tensor.Resize(before));
  return status.At("input \"{}\"", tensor.info().name);
}

// The stages that are prepared are always the first ones.
void Subgraph::InvalidateFrom(size_t stage) {
  for (; stage < stages_.size() && stages_[stage].was_prepared(); ++stage) {
    stages_[stage].Invalidate();
  }
}

Status Subgraph::PrepareStage(size_t index) {
  if (index == 0 && std::exchange(delegates_changed_, false)) InvalidateFrom(0);
  Stage& stage = stages_[index];
  if (stage.IsCurrent()) return Ok();
  if (index == 0 && stage.was_prepared()) FLATRUN_TRY(CheckResizable());
  Headroom headroom;
  FLATRUN_TRY(headroom.Reserve(bookkeeping_bytes_));
  // Later stages may hold values that follow from this one's shapes.
  InvalidateFrom(index);
  return stage.Prepare();
}

Status Subgraph::Prepare() {
  interpreter_.StartPreparing();
  return PrepareStages(1);
}

Status Subgraph::PrepareStages(size_t count) {
  return Enter([&] {
    for (size_t i = 0; i < std::min(count, stages_.size()); ++i) FLATRUN_TRY(PrepareStage(i));
    return Ok();
  });
}

Status Subgraph::Enter(FunctionRef<Status()> work) {
  int& depth = interpreter_.call_depth_;
  FLATRUN_TRY(interpreter_.faults().Check(index_));
  if (is_running_) return Invalid("subgraph {} is already running", index_);
  if (depth == kMaxCallDepth) return OverLimit("subgraphs nest deeper than {}", kMaxCallDepth);
  ++depth;
  is_running_ = true;
  const Status status = work();
  is_running_ = false;
  --depth;
  return status;
}

Status Subgraph::Run() {
  BufferHandles& buffers = interpreter_.buffers();
  for (const int input : graph_.inputs) buffers.SetStale(tensors_[input], false);
  FLATRUN_TRY(RunFrom({}, nullptr));
  for (const int output : graph_.outputs) FLATRUN_TRY(buffers.MakeReadable(tensors_[output]));
  return Ok();
}

Status Subgraph::RunFrom(Cursor from, Profiler* profiler) {
  return Enter([&] {
    cursor_ = from;
    return RunStages(profiler);
  });
}

Status Subgraph::RunStages(Profiler* profiler) {
  // Polled here too, for a loop whose body has no nodes.
  FLATRUN_TRY(interpreter_.control().Poll());
  if (!has_folded_outputs_) {
    Headroom headroom;
    FLATRUN_TRY(headroom.Reserve(bookkeeping_bytes_));
    FLATRUN_TRY(MaterializeOutputs());
  }
  for (; cursor_.stage < stages_.size(); cursor_ = {cursor_.stage + 1, 0}) {
    if (cursor_.step == 0) FLATRUN_TRY(PrepareStage(cursor_.stage));
    FLATRUN_TRY(stages_[cursor_.stage].Run(cursor_.step, profiler));
  }
  return Ok();
}

Status Subgraph::ResetVariables() {
  for (Tensor& tensor : tensors_) {
    if (!tensor.info().is_variable) continue;
    interpreter_.buffers().SetStale(tensor, false);
    FLATRUN_TRY(tensor.Clear());
  }
  return Ok();
}

Status Subgraph::Reset() {
  if (interpreter_.faults().Spoils(index_)) return Ok();
  for (const NodeState& node : nodes_) node.kernel->Reset();
  return ResetVariables();
}

void Subgraph::Undo() {
  if (interpreter_.faults().Spoils(index_)) return;
  for (const NodeState& node : nodes_) node.kernel->Undo(node.op);
}

}  // namespace flatrun
