#include "core/runtime/folder.h"

#include <utility>

#include "core/graph/sparsity.h"
#include "core/runtime/interpreter.h"

namespace flatrun {
namespace {

WeightCache::Key KeyOf(const Subgraph& subgraph, int tensor) {
  return {subgraph.index(), tensor, 0};
}

}  // namespace

Folder::~Folder() {
  for (const int tensor : computed_) {
    subgraph_.tensor(tensor).TakeBuffer();
    BorrowKept(tensor);
  }
}

void Folder::BorrowKept(int tensor) {
  const WeightCache& kept = subgraph_.interpreter().model().weights();
  subgraph_.tensor(tensor).Borrow(kept.Find(KeyOf(subgraph_, tensor)));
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
    buffer.ChargeToParent();
    WeightCache& kept = subgraph_.interpreter().model().weights();
    data = kept.Insert(KeyOf(subgraph_, tensor), std::move(buffer));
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

Status Folder::ComputeFromInputs(int tensor, int wanted) {
  FLATRUN_TRY(subgraph_.interpreter().control().Poll());
  const int producer = subgraph_.tensor_state(tensor).producer;
  if (producer == kAbsent) {
    Tensor& sparse = subgraph_.tensor(tensor);
    computed_.push_back(tensor);
    FLATRUN_TRY(sparse.Allocate());
    return Densify(sparse.info(), sparse.bytes()).At("tensor {}", sparse);
  }
  for (const int output : subgraph_.graph().nodes[producer].outputs) {
    computed_.push_back(output);
    const bool again = std::exchange(subgraph_.tensor_states_[output].was_folded, true);
    if (again && output != wanted) computed_again_.push_back(output);
  }
  Buffer scratch;
  return subgraph_.RunOutsideArena(producer, scratch);
}

}  // namespace flatrun
