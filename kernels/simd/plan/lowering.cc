#include "kernels/simd/plan/lowering.h"

#include <algorithm>

#include "core/runtime/interpreter.h"
#include "kernels/simd/plan/flat_layer.h"
#include "kernels/simd/plan/rule.h"

namespace flatrun::simd {

Lowering::Lowering(const Subset& subset) : subset_(subset) {
  for (const int node : subset.nodes) {
    nodes_[node] = {};
    for (const int input : subgraph().graph().nodes[node].inputs) {
      TensorUse& use = tensors_[input];
      if (use.reads++ == 0) use.first_reader = node;
    }
  }
  for (const int output : subset.outputs) tensors_[output].is_output = true;
}

Result<Program> Lowering::Run() {
  for (const int node : subset_.nodes) {
    FLATRUN_TRY(subgraph().interpreter().control().Poll());
    if (const int waiting = nodes_[node].waiting; waiting != kAbsent) Apply(waiting);
    if (!nodes_[node].is_lowered) Apply(node);
    FLATRUN_TRY(status_);
  }
  for (const int output : subset_.outputs) StoreOutput(output);
  FLATRUN_TRY(status_);
  return std::move(program_);
}

void Lowering::Apply(int node) {
  current_ = node;
  nodes_[node].is_lowered = true;
  const OpContext& op = subgraph().node(node).op;
  RuleFor(op.node())->lower(op, *this);
}

void Lowering::StoreOutput(int tensor) {
  current_ = subgraph().tensor_state(tensor).producer;
  const Tensor& output = subgraph().tensor(tensor);
  int value = Read(output, OwnCoding(output));
  if (!program_.values[value].is_internal()) value = Add<CopyLayer>(value, output.byte_size());
  program_.values[value].tensor = tensor;
}

int Lowering::IndexOf(const Tensor& tensor) const {
  return static_cast<int>(&tensor - &subgraph().tensor(0));
}

int Lowering::IndexOf(const OpContext& op) const {
  return static_cast<int>(&op.node() - subgraph().graph().nodes.data());
}

int Lowering::AddValue(uint64_t bytes, int tensor) {
  if (bytes > kMaxTensorSize) status_ = OverLimit("a layer's output takes {} bytes", bytes);
  program_.values.push_back({bytes, tensor});
  return static_cast<int>(program_.values.size()) - 1;
}

int Lowering::Add(std::unique_ptr<Layer> layer) {
  if (layer->scratch_bytes > kMaxTensorSize) {
    status_ = OverLimit("a layer needs {} bytes", layer->scratch_bytes);
  }
  // A grain of rows cannot be stopped midway, so one that takes seconds is left to plain kernels.
  constexpr double kMostGrainCost = 0x1p35;
  if (layer->cost / DivideUp(layer->rows, layer->grain) > kMostGrainCost) {
    status_ = OverLimit("a layer's rows take too long");
  }
  layer->node = subgraph().graph().nodes[current_].id;
  if (layer->output_bytes == 0) layer->output_bytes = uint64_t{1} * layer->rows * layer->row_bytes;
  layer->output = AddValue(layer->output_bytes, kAbsent);
  return program_.layers.emplace_back(std::move(layer))->output;
}

Lowering::Held Lowering::Find(const Tensor& tensor) {
  std::vector<Held>& forms = tensors_[IndexOf(tensor)].forms;
  if (forms.empty()) {
    Constant(tensor);
    forms.push_back({AddValue(tensor.byte_size(), IndexOf(tensor)), OwnCoding(tensor)});
  }
  return forms[0];
}

int Lowering::Read(const Tensor& tensor, const Coding& coding) {
  const Held first = Find(tensor);
  std::vector<Held>& forms = tensors_[IndexOf(tensor)].forms;
  const auto known = std::ranges::find(forms, coding, &Held::coding);
  if (known != forms.end()) return known->value;
  const Finish finish = coding == kReal ? Finish{} : FinishInto(tensor, coding);
  const int value = Add<RecodeLayer>(first.value, first.coding, tensor.count(), finish);
  forms.push_back({value, coding});
  return value;
}

Coding Lowering::WantedCoding(const Tensor& tensor, int depth) const {
  constexpr int kMostLookAhead = 8;
  const auto use = tensors_.find(IndexOf(tensor));
  if (tensor.type() == Type::kFloat32 || use == tensors_.end() || use->second.reads == 0) {
    return OwnCoding(tensor);
  }
  const OpContext& reader = subgraph().node(use->second.first_reader).op;
  const Rule& rule = *RuleFor(reader.node());
  if (!rule.keeps_coding) return rule.reads == nullptr ? kReal : rule.reads(reader, tensor);
  const bool looks_on = depth < kMostLookAhead && OwnCoding(reader.output(0)) == OwnCoding(tensor);
  return looks_on ? WantedCoding(reader.output(0), depth + 1) : OwnCoding(tensor);
}

void Lowering::Define(const Tensor& tensor, const Held& held) {
  tensors_[IndexOf(tensor)].forms = {held};
}

void Lowering::DefineFromReals(const Tensor& tensor, int value, const Activation& activation) {
  DefineFrom(tensor, {value, kReal}, activation);
}

void Lowering::DefineFrom(const Tensor& tensor, const Held& held, const Activation& activation) {
  const Coding coding = WantedCoding(tensor);
  const Finish finish = FinishInto(tensor, coding, activation);
  if (finish.mode == Finish::kPlain && held.coding == kReal) {
    Define(tensor, held);
  } else {
    Define(tensor, {Add<RecodeLayer>(held.value, held.coding, tensor.count(), finish), coding});
  }
}

const OpContext* Lowering::Producer(const Tensor& tensor, int op) const {
  const int producer = subgraph().tensor_state(IndexOf(tensor)).producer;
  if (!nodes_.contains(producer)) return nullptr;
  const OpContext& context = subgraph().node(producer).op;
  return context.node().op == op ? &context : nullptr;
}

const OpContext* Lowering::SoleReader(const Tensor& tensor) const {
  const auto use = tensors_.find(IndexOf(tensor));
  if (use == tensors_.end() || use->second.reads != 1 || use->second.is_output) return nullptr;
  const int reader = use->second.first_reader;
  return nodes_.find(reader)->second.is_lowered ? nullptr : &subgraph().node(reader).op;
}

bool Lowering::IsReady(const Tensor& tensor) const {
  const auto use = tensors_.find(IndexOf(tensor));
  return !nodes_.contains(subgraph().tensor_state(IndexOf(tensor)).producer) ||
         (use != tensors_.end() && !use->second.forms.empty());
}

void Lowering::Absorb(const OpContext& op) { nodes_[IndexOf(op)].is_lowered = true; }

bool Lowering::PostponeUntil(const OpContext& op) {
  int& waiting = nodes_[IndexOf(op)].waiting;
  if (waiting != kAbsent) return false;
  waiting = current_;
  return true;
}

const std::byte* Lowering::Constant(const Tensor& tensor) {
  if (status_.ok()) status_ = subgraph().Materialize(IndexOf(tensor));
  return status_.ok() ? tensor.bytes() : nullptr;
}

const std::byte* Lowering::Packed(const Tensor& key, int64_t variant, uint64_t bytes,
                                  FunctionRef<Status(std::byte*)> fill) {
  const Model& model = subgraph().interpreter().model();
  const WeightCache::Key full_key = {subgraph().index(), IndexOf(key), variant};
  if (!status_.ok()) return nullptr;
  if (const std::byte* known = model.weights().Find(full_key)) return known;
  Buffer buffer;
  Status status = subgraph().interpreter().control().Poll();
  if (status.ok()) status = buffer.Reserve(model.allocator(), bytes);
  if (status.ok()) status = fill(buffer.data());
  if (!status.ok()) status_ = status;
  return status_.ok() ? model.weights().Insert(full_key, std::move(buffer)) : nullptr;
}

}  // namespace flatrun::simd
