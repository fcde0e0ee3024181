#include "core/runtime/subgraph.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/runtime/folder.h"
#include "core/runtime/interpreter.h"
#include "core/runtime/signature_check.h"

namespace flatrun {
namespace {

Status ResetVariable(Tensor& variable) {
  FLATRUN_TRY(variable.Allocate());
  if (variable.type() == Type::kString) return Ok();
  const int fill = variable.type() == Type::kInt8 ? variable.quantization().zero_point() : 0;
  std::memset(variable.bytes(), fill, variable.byte_size());
  return Ok();
}

}  // namespace

Subgraph::Subgraph(Interpreter& interpreter, int index, Graph graph)
    : interpreter_(interpreter), index_(index), graph_(std::move(graph)) {}

Status Subgraph::Init() {
  FLATRUN_TRY(InitTensors());
  const int count = static_cast<int>(graph_.nodes.size());
  nodes_.reserve(count);
  int stage_begin = 0;
  for (int i = 0; i < count; ++i) {
    FLATRUN_TRY(InitNode(i));
    if (nodes_[i].is_late || i + 1 == count) {
      stages_.emplace_back(*this, std::exchange(stage_begin, i + 1), i + 1);
    }
  }
  for (const int output : graph_.outputs) {
    tensor_states_[output].last_reader = count;
    FLATRUN_TRY(Materialize(output));
  }
  for (size_t i = 0; i < tensors_.size(); ++i) {
    if (graph_.tensors[i].is_variable || interpreter_.options().keep_intermediates) {
      tensor_states_[i].last_reader = count;
    }
  }
  return Ok();
}

Status Subgraph::InitTensors() {
  tensors_.reserve(graph_.tensors.size());
  tensor_states_.resize(graph_.tensors.size());
  for (const TensorInfo& info : graph_.tensors) {
    if (info.is_constant) tensor_states_[tensors_.size()].known = Known::kAtLoad;
    Tensor& tensor = tensors_.emplace_back(info, interpreter_.allocator());
    // An operator's output gets its shape in Prepare, so a senseless hint does no harm.
    Status status = tensor.SetShape(info.shape);
    if (!info.is_constant && !info.is_variable) continue;
    if (status.ok() && info.is_variable) status = ResetVariable(tensor);
    FLATRUN_TRY(status.At("tensor \"{}\"", info.name));
    if (info.is_constant && info.sparsity == nullptr) {
      static constexpr std::array<int64_t, kSpareBytes / 8> kNoElements{};
      tensor.Borrow(
          info.data.empty() ? std::as_bytes(std::span(kNoElements)).data() : info.data.data(),
          info.data.size());
    }
  }
  for (const int input : graph_.inputs) {
    const TensorInfo& info = graph_.tensors[input];
    FLATRUN_TRY(tensors_[input].SetShape(info.shape).At("input \"{}\"", info.name));
    FLATRUN_TRY(ResetVariable(tensors_[input]).At("input \"{}\"", info.name));
  }
  return Ok();
}

Status Subgraph::InitNode(int index) {
  const Node& node = graph_.nodes[index];
  NodeState& state = nodes_.emplace_back(
      NodeState{{*this, node, tensors_.data()}, interpreter_.options().resolver.Create(node)});
  const Signature signature = state.kernel->signature();
  FLATRUN_TRY(CheckSignature(signature, state.op).At("{}", node));

  state.is_stateful = (signature.traits & kStateful) != 0;
  state.has_dynamic_outputs = state.is_late = (signature.traits & kDynamicOutputs) != 0;
  Known known = Known::kAtLoad;
  for (int i = 0; i < state.op.input_count(); ++i) {
    if (node.inputs[i] == kAbsent) continue;
    TensorState& input = tensor_states_[node.inputs[i]];
    const int roles = OperandAt(signature, i).roles;
    input.last_reader = index;
    state.is_stateful |= state.op.input(i).info().is_variable;
    known = std::max(
        known, (roles & kShapeOnly) != 0 ? std::min(input.known, Known::kInPrepare) : input.known);
    if ((roles & kReadInPrepare) == 0) continue;
    state.is_late |= input.known == Known::kInRun;
    FLATRUN_TRY(Materialize(node.inputs[i]));
  }
  bool folds = interpreter_.options().fold && !state.is_late && !node.is_custom() &&
               !interpreter_.options().resolver.Overrides(node);
  for (const int output : node.outputs) {
    const TensorInfo& info = graph_.tensors[output];
    state.is_stateful |= info.is_variable;
    folds &= BitsOf(info.type) > 0;
  }
  state.known = folds && !state.is_stateful ? known : Known::kInRun;
  for (const int output : node.outputs) tensor_states_[output] = {state.known, index};
  return state.known == Known::kAtLoad ? PrepareNode(index) : Ok();
}

Status Subgraph::PrepareNode(int index) {
  NodeState& state = nodes_[index];
  state.op.scratch_bytes_ = 0;
  return state.kernel->Prepare(state.op).At("{}", state.op.node());
}

Status Subgraph::RunNode(int index) {
  NodeState& state = nodes_[index];
  return state.kernel->Run(state.op).At("{}", state.op.node());
}

Status Subgraph::RunOutsideArena(int index, Buffer& scratch) {
  OpContext& op = nodes_[index].op;
  Status status = scratch.Reserve(interpreter_.allocator(), op.scratch_bytes_);
  op.scratch_ = scratch.data();
  for (int i = 0; i < op.output_count() && !nodes_[index].has_dynamic_outputs; ++i) {
    if (status.ok()) status = op.output(i).Allocate();
  }
  return status.ok() ? RunNode(index) : status.At("{}", op.node());
}

Status Subgraph::Materialize(int tensor) { return Folder(*this).Materialize(tensor); }

Status Subgraph::Peek(int tensor, FunctionRef<Status(const Tensor&)> use) {
  return Folder(*this).Peek(tensor, use);
}

Status Subgraph::PrepareStage(size_t index) {
  if (stages_[index].IsCurrent()) return Ok();
  // Later stages may hold values that follow from this one's shapes.
  for (size_t i = index; i < stages_.size() && stages_[i].was_prepared(); ++i) {
    stages_[i].Invalidate();
  }
  return stages_[index].Prepare();
}

Status Subgraph::Prepare() { return stages_.empty() ? Ok() : PrepareStage(0); }

Status Subgraph::PrepareOnHints() {
  for (size_t i = 0; i < stages_.size(); ++i) FLATRUN_TRY(PrepareStage(i));
  return Ok();
}

Status Subgraph::RunFrom(Cursor from, Profiler* profiler) {
  int& depth = interpreter_.call_depth_;
  if (depth == kMaxCallDepth) return OverLimit("subgraphs nest deeper than {}", kMaxCallDepth);
  ++depth;
  is_running_ = true;
  cursor_ = from;
  const Status status = RunStages(profiler);
  is_running_ = false;
  --depth;
  return status;
}

Status Subgraph::RunStages(Profiler* profiler) {
  // Polled here too, for a loop whose body has no nodes.
  FLATRUN_TRY(interpreter_.control().Poll());
  for (; cursor_.stage < stages_.size(); cursor_ = {cursor_.stage + 1, 0}) {
    if (cursor_.step == 0) FLATRUN_TRY(PrepareStage(cursor_.stage));
    FLATRUN_TRY(stages_[cursor_.stage].Run(cursor_.step, profiler));
  }
  return Ok();
}

Status Subgraph::Reset() {
  for (const NodeState& node : nodes_) node.kernel->Reset();
  for (Tensor& tensor : tensors_) {
    if (tensor.info().is_variable) FLATRUN_TRY(ResetVariable(tensor));
  }
  return Ok();
}

}  // namespace flatrun
