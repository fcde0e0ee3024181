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

Status Folder::Materialize(int tensor) {
  if (!IsPending(tensor)) return Ok();
  FLATRUN_TRY(Compute(tensor));
  Buffer buffer = subgraph_.tensor(tensor).TakeBuffer();
  buffer.ChargeToParent();
  subgraph_.interpreter().model().weights().Insert(KeyOf(subgraph_, tensor), std::move(buffer));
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
    if (stack.back() == top) FLATRUN_TRY(ComputeFromInputs(top));
  }
  return Ok();
}

Status Folder::ComputeFromInputs(int tensor) {
  const int producer = subgraph_.tensor_state(tensor).producer;
  if (producer == kAbsent) {
    Tensor& sparse = subgraph_.tensor(tensor);
    computed_.push_back(tensor);
    FLATRUN_TRY(sparse.Allocate());
    return Densify(sparse.info(), sparse.bytes()).At("tensor {}", sparse);
  }
  const std::vector<int>& outputs = subgraph_.graph().nodes[producer].outputs;
  computed_.insert(computed_.end(), outputs.begin(), outputs.end());
  Buffer scratch;
  return subgraph_.RunOutsideArena(producer, scratch);
}

}  // namespace flatrun
