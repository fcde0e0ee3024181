#include "core/plan/folder.h"

#include <utility>

#include "core/graph/sparsity.h"
#include "core/runtime/interpreter.h"

namespace flatrun {
namespace {

// The layout of a tensor's own values.
struct AsDeclared {};

WeightStore::Key KeyOf(Subgraph& subgraph, int tensor) {
  return {subgraph.SourceOf(tensor), AsDeclared{}};
}

}  // namespace

Folder::Folder(Subgraph& subgraph, std::span<TensorState> states)
    : subgraph_(subgraph), states_(states), store_(subgraph.interpreter().model().weights()) {}

Folder::~Folder() {
  for (const int tensor : computed_) {
    subgraph_.tensor(tensor).TakeBuffer();
    BorrowKept(tensor);
  }
}

void Folder::BorrowKept(int tensor) {
  const TensorInfo& info = subgraph_.tensor(tensor).info();
  if (!info.data.empty() && info.sparsity == nullptr &&
      store_.UseOf(info.data) == WeightStore::Use::kReadOnly) {
    return subgraph_.tensor(tensor).Borrow(info.data.data());
  }
  const WeightStore::Entry kept = store_.Find(KeyOf(subgraph_, tensor));
  subgraph_.tensor(tensor).Borrow(kept == nullptr ? nullptr : kept->data());
}

bool Folder::IsPending(int tensor) {
  if (tensor == kAbsent || subgraph_.tensor_state(tensor).known != Known::kAtLoad) return false;
  if (subgraph_.tensor(tensor).bytes() == nullptr) BorrowKept(tensor);
  return subgraph_.tensor(tensor).bytes() == nullptr;
}

void Folder::Keep(int tensor) {
  Tensor& values = subgraph_.tensor(tensor);
  const std::byte* data = values.bytes();
  Buffer buffer = values.TakeBuffer();
  if (buffer.data() != nullptr) {
    buffer.ChargeTo(store_.allocator());
    const WeightStore::Entry kept = store_.Insert(KeyOf(subgraph_, tensor), std::move(buffer));
    store_.Keep(KeyOf(subgraph_, tensor));
    data = kept->data();
  } else if (store_.UseOf(values.info().data) == WeightStore::Use::kUnclaimed) {
    store_.MakeReadOnly(values.info().data);
  }
  values.Borrow(data, values.byte_size());
}

Status Folder::Materialize(int tensor) {
  if (tensor == kAbsent || subgraph_.tensor_state(tensor).known != Known::kAtLoad) return Ok();
  FLATRUN_TRY(Compute(tensor));
  // Even if it had its data: that may be on loan from a Peek that is under way.
  Keep(tensor);
  return Ok();
}

Status Folder::Peek(int tensor, FunctionRef<Status(const Tensor&)> use) {
  FLATRUN_TRY(Compute(tensor));
  return use(subgraph_.tensor(tensor));
}

// With a stack of its own, since a chain of nodes may be deeper than the machine's.
Status Folder::Compute(int tensor) {
  std::vector<int> stack = {tensor};
  while (!stack.empty()) {
    const int top = stack.back();
    if (!IsPending(top)) {
      stack.pop_back();
      continue;
    }
    if (const int producer = subgraph_.tensor_state(top).producer; producer != kAbsent) {
      for (const int input : subgraph_.graph().nodes[producer].inputs) {
        if (IsPending(input)) stack.push_back(input);
      }
    }
    if (stack.back() == top) FLATRUN_TRY(ComputeFromInputs(top, tensor));
  }
  // So that no chain of nodes is run more than twice, however many of its tensors are asked for.
  for (const int again : computed_again_) Keep(again);
  return Ok();
}

Status Folder::ReadFromFile(Tensor& constant) {
  const TensorInfo& info = constant.info();
  if (info.sparsity != nullptr) {
    FLATRUN_TRY(constant.Allocate());
    return Densify(info, constant.bytes()).At("tensor {}", constant);
  }
  if (store_.UseOf(info.data) != WeightStore::Use::kOverwritten) {
    constant.Borrow(info.data.data());
    return Ok();
  }
  // Other tensors may name the same bytes, and be longer.
  FLATRUN_TRY(constant.ReserveBytes(info.data.size()));
  store_.Restore(info.data, 0, info.data.size(), constant.bytes());
  return Ok();
}

Status Folder::ComputeFromInputs(int tensor, int wanted) {
  FLATRUN_TRY(subgraph_.interpreter().control().Poll());
  const int producer = subgraph_.tensor_state(tensor).producer;
  if (producer == kAbsent) {
    computed_.push_back(tensor);
    return ReadFromFile(subgraph_.tensor(tensor));
  }
  for (const int output : subgraph_.graph().nodes[producer].outputs) {
    computed_.push_back(output);
    const bool again = std::exchange(states_[output].was_folded, true);
    if (again && output != wanted) computed_again_.push_back(output);
  }
  Buffer scratch;
  return subgraph_.RunOutsideArena(producer, scratch);
}

}  // namespace flatrun
