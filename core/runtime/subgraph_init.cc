// Makes a subgraph's tensors and kernels, and works out when each value is known.

#include <algorithm>
#include <array>
#include <utility>

#include "core/graph/graph_size.h"
#include "core/runtime/executor.h"
#include "core/runtime/interpreter.h"
#include "core/runtime/signature_check.h"
#include "core/runtime/subgraph.h"

namespace flatrun {

Subgraph::Subgraph(Interpreter& interpreter, int index, Graph graph, Role role)
    : interpreter_(interpreter),
      index_(index),
      graph_(std::move(graph)),
      role_(role),
      bookkeeping_bytes_(SizeOf(graph_).bookkeeping_bytes()),
      executor_(std::make_unique<Executor>(*this, std::vector<Stage>())) {}

Subgraph::~Subgraph() = default;

Status Subgraph::InitNodes() {
  const int count = static_cast<int>(graph_.nodes.size());
  nodes_.reserve(count);
  std::vector<Stage> stages;
  int begin = 0;
  for (int i = 0; i < count; ++i) {
    FLATRUN_TRY(InitNode(i));
    has_dynamic_tensors_ |= nodes_[i].is_late;
    if (nodes_[i].is_late) stages.push_back({std::exchange(begin, i + 1), i, i});
  }
  if (begin < count) stages.push_back({begin, count});
  executor_ = std::make_unique<Executor>(*this, stages);
  for (const int output : graph_.outputs) tensor_states_[output].last_reader = count;
  for (size_t i = 0; i < tensors_.size(); ++i) {
    if (graph_.tensors[i].is_variable) tensor_states_[i].last_reader = count;
  }
  return UnlessTimeout(MaterializeOutputs());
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
    if (status.ok() && info.is_variable) status = tensor.Clear();
    FLATRUN_TRY(status.At("tensor \"{}\"", info.name));
    if (info.is_constant && info.sparsity == nullptr &&
        interpreter_.model().weights().UseOf(info.data) == WeightStore::Use::kReadOnly) {
      static constexpr std::array<int64_t, kSpareBytes / 8> kNoElements{};
      tensor.Borrow(
          info.data.empty() ? std::as_bytes(std::span(kNoElements)).data() : info.data.data(),
          info.data.size());
    }
  }
  return InitInputs();
}

Status Subgraph::InitInputs() {
  std::vector<bool> is_listed(tensors_.size());
  for (const int input : graph_.inputs) {
    Tensor& tensor = tensors_[input];
    const TensorInfo& info = tensor.info();
    has_plain_inputs_ &= !is_listed[input] && !info.is_variable;
    is_listed[input] = true;
    if (tensor.bytes() != nullptr) continue;
    // A caller hands over copies, but the host may expect its inputs to be there for the next run.
    tensor_states_[input].may_be_overwritten = !role_.is_entry;
    Status status = tensor.SetShape(info.shape);
    if (status.ok()) {
      status = interpreter_.options().allocate_inputs_lazily
                   ? interpreter_.allocator().CheckRoom(tensor.byte_size())
                   : tensor.Clear();
    }
    FLATRUN_TRY(status.At("input \"{}\"", info.name));
  }
  for (const CarriedEnds& ends : interpreter_.options().carried) {
    if (ends.subgraph != index_ || ends.input == kAbsent || ends.output == kAbsent) continue;
    tensor_states_[ends.input].may_be_overwritten = tensor_states_[ends.input].is_carried = true;
  }
  return Ok();
}

Status Subgraph::InitNode(int index) {
  const Node& node = graph_.nodes[index];
  std::unique_ptr<Kernel> kernel = interpreter_.options().resolver.Create(node);
  if (kernel == nullptr) return Unsupported("{}: the resolver made no kernel for it", node);
  NodeState& state = nodes_.emplace_back(
      NodeState{{*this, node, tensors_.data(), kernel.get()}, std::move(kernel)});
  const Signature signature = state.kernel->signature();
  FLATRUN_TRY(CheckSignature(signature, state.op).At("{}", node));

  state.is_stateful = (signature.traits & kStateful) != 0;
  state.may_run_in_place = (signature.traits & kMayRunInPlace) != 0;
  state.has_dynamic_outputs = state.is_late = (signature.traits & kDynamicOutputs) != 0;
  Known known = Known::kAtLoad;
  for (int i = 0; i < state.op.input_count(); ++i) {
    if (node.inputs[i] == kAbsent) continue;
    TensorState& input = tensor_states_[node.inputs[i]];
    const int roles = OperandAt(signature, i).roles;
    input.last_reader = index;
    state.uses_variable_tensors |= state.op.input(i).info().is_variable;
    known = std::max(
        known, (roles & kShapeOnly) != 0 ? std::min(input.known, Known::kInPrepare) : input.known);
    if ((roles & kReadInPrepare) == 0) continue;
    state.is_late |= input.known == Known::kInRun;
    const Status status = Materialize(node.inputs[i]);
    FLATRUN_TRY(UnlessTimeout(status));
    state.is_late |= !status.ok();
  }
  bool folds = interpreter_.options().fold && !state.is_late && !node.is_custom() &&
               !interpreter_.options().resolver.Overrides(node);
  for (const int output : node.outputs) {
    const TensorInfo& info = graph_.tensors[output];
    if (info.is_variable && state.has_dynamic_outputs) {
      return Invalid("{}: the variable \"{}\" cannot take a dynamic shape", node, info.name);
    }
    state.uses_variable_tensors |= info.is_variable;
    folds &= BitsOf(info.type) > 0;
  }
  state.is_stateful |= state.uses_variable_tensors;
  // Preparing it would take time that a load may no longer have.
  folds = folds && (known != Known::kAtLoad || interpreter_.control().Poll().ok());
  state.known = folds && !state.is_stateful ? known : Known::kInRun;
  for (const int output : node.outputs) {
    const TensorInfo& info = graph_.tensors[output];
    tensor_states_[output] = {.known = state.known,
                              .producer = index,
                              .may_be_overwritten = state.known == Known::kInRun &&
                                                    !info.is_variable && !info.is_read_only};
  }
  return state.known == Known::kAtLoad ? PrepareNode(index) : Ok();
}

}  // namespace flatrun
