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
  variable.object = nullptr;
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
    has_dynamic_tensors_ |= nodes_[i].is_late;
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
    if (tensors_[input].bytes() != nullptr) continue;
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
  if (state.kernel == nullptr) return Unsupported("{}: the resolver made no kernel for it", node);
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
    if (info.is_variable && state.has_dynamic_outputs) {
      return Invalid("{}: the variable \"{}\" cannot take a dynamic shape", node, info.name);
    }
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
  // Later stages may hold values that follow from this one's shapes.
  InvalidateFrom(index);
  return stage.Prepare();
}

Status Subgraph::Prepare() { return PrepareStages(1); }

Status Subgraph::PrepareStages(size_t count) {
  if (interpreter_.call_depth_ == 0) {
    // Folding polls, and must not meet the deadline or the cancel flag of an earlier run.
    interpreter_.control().Start(-1);
    interpreter_.paused_subgraph_ = kAbsent;
  }
  return Enter([&] {
    for (size_t i = 0; i < std::min(count, stages_.size()); ++i) FLATRUN_TRY(PrepareStage(i));
    return Ok();
  });
}

Status Subgraph::Enter(FunctionRef<Status()> work) {
  int& depth = interpreter_.call_depth_;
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
    FLATRUN_TRY(ResetVariable(tensor));
  }
  return Ok();
}

Status Subgraph::Reset() {
  for (const NodeState& node : nodes_) node.kernel->Reset();
  return ResetVariables();
}

}  // namespace flatrun
