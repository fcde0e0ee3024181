#include "core/runtime/op_context.h"

#include <algorithm>

#include "core/runtime/interpreter.h"
#include "core/runtime/subgraph.h"

namespace flatrun {

const Tensor& OpContext::input(int i) const { return tensors_[node_->inputs[i]]; }

const Tensor* OpContext::optional_input(int i) const {
  return i < input_count() && node_->inputs[i] != kAbsent ? &input(i) : nullptr;
}

Tensor& OpContext::output(int i) const { return tensors_[node_->outputs[i]]; }

void OpContext::ReadPart(int i, int first, int count, FunctionRef<void()> use) const {
  Tensor& tensor = tensors_[node_->inputs[i]];
  const Bytes file = tensor.info().data;
  if (tensor.bytes() != nullptr || file.empty()) return use();
  const WeightStore& store = subgraph_->interpreter().model().weights();
  tensor.Borrow(file.data());
  if (store.UseOf(file) == WeightStore::Use::kOverwritten) {
    const size_t begin = ByteSize(tensor.type(), first + 1) - ByteSize(tensor.type(), 1);
    const size_t word = begin / 4 * 4, end = RoundUp(ByteSize(tensor.type(), first + count), 4);
    store.Restore(file, word, std::min(end, file.size()) - word, scratch_);
    // Where the whole would start, if the rest were there too.
    tensor.Borrow(reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(scratch_) - word));
  }
  use();
  tensor.Borrow(nullptr);
}

Result<Tensor*> OpContext::variable(int i) const {
  const Tensor* state = optional_input(i);
  if (state == nullptr || !state->info().is_variable) {
    return Invalid("input {} must be a variable tensor", i);
  }
  return &tensors_[node_->inputs[i]];
}

Status OpContext::SetOutput(int i, Type type, const Shape& shape) const {
  Tensor& tensor = output(i);
  if (tensor.type() != type) {
    return Invalid("output \"{}\" is {}, but must be {}", tensor.info().name, tensor.type(), type);
  }
  // Nodes before this one may have been prepared with it.
  if (tensor.info().is_variable && shape != tensor.shape()) {
    return Invalid("the variable {} cannot take the shape {}", tensor, shape);
  }
  return tensor.SetShape(shape);
}

Allocator& OpContext::allocator() const { return subgraph_->interpreter().allocator(); }

Status OpContext::Poll() const { return subgraph_->interpreter().control().Poll(); }

Result<Subgraph*> OpContext::Callee(int64_t index) const {
  Interpreter& interpreter = subgraph_->interpreter();
  if (index < 0 || index >= interpreter.subgraph_count()) {
    return Invalid("subgraph {} does not exist", index);
  }
  Subgraph& callee = interpreter.subgraph(static_cast<int>(index));
  // Checked here, since the caller is about to overwrite the callee's inputs.
  if (&callee == subgraph_ || callee.is_running()) {
    return Invalid("subgraph {} calls itself", index);
  }
  return &callee;
}

State& OpContext::state() const { return subgraph_->interpreter().state(); }

}  // namespace flatrun
