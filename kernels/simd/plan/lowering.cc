#include "kernels/simd/plan/lowering.h"

#include <algorithm>

#include "core/base/headroom.h"
#include "core/runtime/interpreter.h"
#include "kernels/simd/plan/flat_layer.h"
#include "kernels/simd/plan/rule.h"

namespace flatrun::simd {

Lowering::Lowering(const Subset& subset, Dataflow flow)
    : subset_(subset), flow_(std::move(flow)), waiting_(flow_.size(), kAbsent) {
  for (int i = flow_.size(); i-- > 0;) {
    for (const int input : flow_.operation(i).inputs) tensors_[input].first_reader = i;
  }
}

Result<Program> Lowering::Run() {
  for (int i = 0; i < flow_.size(); ++i) {
    FLATRUN_TRY(subgraph().interpreter().control().Poll());
    if (waiting_[i] != kAbsent) FLATRUN_TRY(Apply(waiting_[i]));
    if (!flow_.operation(i).is_removed) FLATRUN_TRY(Apply(i));
  }
  for (const int output : subset_.outputs) {
    StoreOutput(output);
    FLATRUN_TRY(TakeFailure());
  }
  if (!subset_.refused.empty()) return OverLimit("some nodes are past a limit of size or memory");
  return std::move(program_);
}

Status Lowering::Apply(int index) {
  current_ = index;
  const OpContext& op = subgraph().node(operation().node).op;
  RuleFor(op.node(), operation().description)->lower(op, *this);
  return TakeFailure();
}

Status Lowering::TakeFailure() {
  const Status status = std::exchange(status_, Ok());
  if (status.ok() || IsInterruption(status)) return status;
  subset_.refused.push_back(operation().node);
  return status.code() == Code::kLimit ? Headroom::Check() : status;
}

void Lowering::StoreOutput(int tensor) {
  current_ = flow_.value(tensor).producer;
  const Tensor& output = subgraph().tensor(tensor);
  int value = Read(output, OwnCoding(output));
  if (!program_.values[value].is_internal()) value = Add<CopyLayer>(value, output.byte_size());
  program_.values[value].tensor = tensor;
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
  layer->node = subgraph().graph().nodes[operation().node].id;
  if (layer->output_bytes == 0) layer->output_bytes = uint64_t{1} * layer->rows * layer->row_bytes;
  layer->output = AddValue(layer->output_bytes, kAbsent);
  return program_.layers.emplace_back(std::move(layer))->output;
}

int Lowering::AddOnce(const std::array<int, 3>& key, FunctionRef<int()> add) {
  const auto [known, is_new] = added_once_.emplace(key, 0);
  if (is_new) known->second = add();
  return known->second;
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
  const bool has_choice =
      tensor.type() == Type::kBool || (tensor.type() != Type::kFloat32 && HasCoding(tensor));
  if (!has_choice || use == tensors_.end() || use->second.first_reader == kAbsent)
    return OwnCoding(tensor);
  const Operation& reader = flow_.operation(use->second.first_reader);
  const OpContext& op = subgraph().node(reader.node).op;
  const Rule& rule = *RuleFor(op.node(), reader.description);
  if (!rule.keeps_coding) {
    return rule.reads == nullptr ? kReal : rule.reads(op, tensor);
  }
  const Tensor& next = this->tensor(reader.outputs[0]);
  const bool looks_on = depth < kMostLookAhead && OwnCoding(next) == OwnCoding(tensor);
  return looks_on ? WantedCoding(next, depth + 1) : OwnCoding(tensor);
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

const Operation* Lowering::Producer(const Tensor& tensor, int op) const {
  const Operation* producer = flow_.Producer(IndexOf(tensor));
  return producer != nullptr && producer->op == op ? producer : nullptr;
}

const Operation* Lowering::SoleReader(const Tensor& tensor) const {
  return flow_.SoleReader(IndexOf(tensor));
}

bool Lowering::IsReady(const Tensor& tensor) const {
  const auto use = tensors_.find(IndexOf(tensor));
  return flow_.Producer(IndexOf(tensor)) == nullptr ||
         (use != tensors_.end() && !use->second.forms.empty());
}

void Lowering::Amend(const Operation& later, Map rest) {
  Operation amended = later;
  amended.Become(std::move(rest));
  flow_.Replace(flow_.IndexOf(later), std::move(amended));
}

bool Lowering::PostponeUntil(const Operation& later) {
  int& waiting = waiting_[flow_.IndexOf(later)];
  if (waiting != kAbsent) return false;
  waiting = current_;
  return true;
}

const std::byte* Lowering::Constant(const Tensor& tensor) {
  if (status_.ok()) status_ = subgraph().Materialize(IndexOf(tensor));
  return status_.ok() ? tensor.bytes() : nullptr;
}

WeightStore& Lowering::store() const { return subgraph().interpreter().model().weights(); }

WeightStore::Source Lowering::SourceOf(const OpContext& op) const {
  return WeightStore::Source::Of(subgraph().index(), op.node().outputs[0]);
}

const Buffer* Lowering::Stored(const WeightStore::Key& key, FunctionRef<Status(Buffer&)> make) {
  if (!status_.ok()) return nullptr;
  WeightStore::Entry entry = store().Find(key);
  if (entry == nullptr) {
    Buffer buffer;
    Status status = subgraph().interpreter().control().Poll();
    if (status.ok()) status = make(buffer);
    if (!status.ok()) status_ = status;
    if (!status_.ok()) return nullptr;
    entry = store().Insert(key, std::move(buffer));
  }
  return program_.weights.emplace_back(std::move(entry)).get();
}

const std::byte* Lowering::Packed(const WeightStore::Key& key, uint64_t bytes,
                                  FunctionRef<Status(std::byte*)> fill) {
  const Buffer* entry = Stored(key, [&](Buffer& made) {
    FLATRUN_TRY(made.Reserve(store().allocator(), bytes));
    return fill(made.data());
  });
  return entry == nullptr ? nullptr : entry->data();
}

}  // namespace flatrun::simd
