#include "core/runtime/subgraph.h"

#include "core/base/headroom.h"
#include "core/plan/folder.h"
#include "core/runtime/executor.h"
#include "core/runtime/interpreter.h"
#include "core/runtime/signature_check.h"

namespace flatrun {

bool Subgraph::is_inlined_away() const {
  bool has_plan = false;
  executor_->ForEachPlan([&](const Stage&, const Plan&) { has_plan = true; });
  return role_.was_inlined && !role_.is_entry && !has_plan;
}

bool Subgraph::is_running() const { return executor_->is_running(); }

Status Subgraph::PrepareNode(int index) {
  NodeState& state = nodes_[index];
  state.op.RequestScratch(0);
  return state.kernel->Prepare(state.op).At("{}", state.op.node());
}

Status Subgraph::RunNode(int index, std::byte* scratch) {
  NodeState& state = nodes_[index];
  state.op.GiveScratch(scratch);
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
  Status status = scratch.Reserve(interpreter_.allocator(), op.scratch_bytes());
  for (int i = 0; i < op.output_count() && !nodes_[index].has_dynamic_outputs; ++i) {
    if (status.ok()) status = op.output(i).Allocate();
  }
  FLATRUN_TRY(status.ok() ? RunNode(index, scratch.data()) : status.At("{}", op.node()));
  for (int i = 0; i < op.output_count(); ++i) {
    const Tensor& output = op.output(i);
    if (output.bytes() == nullptr && output.count() > 0 && output.type() != Type::kVariant) {
      return Fail(Code::kFailed, "{}: its kernel gave {} no value", {op.node(), output});
    }
  }
  return Ok();
}

Status Subgraph::Materialize(int tensor) {
  return Folder(*this, tensor_states_).Materialize(tensor);
}

WeightStore::Source Subgraph::SourceOf(int tensor) const {
  const TensorInfo& info = graph_.tensors[tensor];
  return info.data.empty() || info.sparsity != nullptr ? WeightStore::Source::Of(index_, tensor)
                                                       : WeightStore::Source::Of(info.data);
}

Status Subgraph::MaterializeInputs(int node) {
  const std::vector<int>& inputs = graph_.nodes[node].inputs;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const bool stays_packable =
        inputs[i] != kAbsent &&
        interpreter_.model().weights().UseOf(graph_.tensors[inputs[i]].data) !=
            WeightStore::Use::kReadOnly &&
        (OperandAt(nodes_[node].kernel->signature(), i).roles & kReadInParts) != 0;
    if (!stays_packable) FLATRUN_TRY(Materialize(inputs[i]));
  }
  return Ok();
}

Status Subgraph::MaterializeOutputs() {
  if (has_folded_outputs_) return Ok();
  Headroom headroom;
  for (const int output : graph_.outputs) {
    if (tensor_states_[output].known != Known::kAtLoad) continue;
    FLATRUN_TRY(headroom.Reserve(bookkeeping_bytes_));
    FLATRUN_TRY(Materialize(output));
  }
  has_folded_outputs_ = true;
  return Ok();
}

Status Subgraph::Peek(int tensor, FunctionRef<Status(const Tensor&)> use) {
  return Folder(*this, tensor_states_).Peek(tensor, use);
}

Status Subgraph::ResizeInput(int i, const Shape& shape) {
  if (i < 0 || i >= input_count()) return Invalid("input {} does not exist", i);
  FLATRUN_TRY(shape.Check());
  Tensor& tensor = input(i);
  const Shape before = tensor.shape();
  if (shape == before && tensor.bytes() != nullptr) return Ok();
  FLATRUN_TRY(executor_->CheckResizable());
  FLATRUN_TRY(tensor.SetShape(shape));
  interpreter_.buffers().SetStale(tensor, false);
  const Status status = tensor.Allocate();
  if (!status.ok()) FLATRUN_TRY(tensor.Resize(before));
  return status.At("input \"{}\"", tensor.info().name);
}

Status Subgraph::Prepare() {
  interpreter_.StartPreparing();
  return executor_->Prepare(1, Executor::Arena::kTake);
}

Status Subgraph::Run() {
  BufferHandles& buffers = interpreter_.buffers();
  for (const int input : graph_.inputs) buffers.SetStale(tensors_[input], false);
  FLATRUN_TRY(executor_->Run(nullptr));
  for (const int output : graph_.outputs) FLATRUN_TRY(buffers.MakeReadable(tensors_[output]));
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
