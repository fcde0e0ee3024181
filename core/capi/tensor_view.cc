#include "core/capi/tensor_view.h"

#include <algorithm>
#include <cstring>

#include "core/capi/heap_tensor.h"

namespace flatrun::capi {
namespace {

TfLiteAllocationType AllocationOf(Subgraph& subgraph, int index) {
  const TensorInfo& info = subgraph.tensor(index).info();
  const TensorState& state = subgraph.tensor_state(index);
  if (info.is_constant) return kTfLiteMmapRo;
  if (state.known != Known::kInRun) return kTfLitePersistentRo;
  if (info.is_variable) return kTfLiteArenaRwPersistent;
  const bool is_late = state.producer != kAbsent && subgraph.node(state.producer).is_late;
  return is_late || info.type == Type::kString ? kTfLiteDynamic : kTfLiteArenaRw;
}

}  // namespace

TensorView::TensorView(Subgraph& subgraph, int index, const Reporter& reporter)
    : TensorDescription(subgraph.tensor(index)),
      tensor_(subgraph.tensor(index)),
      reporter_(reporter),
      is_input_(std::ranges::count(subgraph.graph().inputs, index) > 0) {
  // A program may free the data of a dynamic input, and ours is not from malloc.
  const bool takes_strings = is_input_ && type == kTfLiteString;
  own_allocation_type_ = takes_strings ? kTfLiteCustom : AllocationOf(subgraph, index);
  // Tells a view from a kernel's tensor.
  allocation = this;
}

TensorView::~TensorView() { TfLiteIntArrayFree(dims); }

void TensorView::Update(bool is_allocated) {
  // With room for any rank, so that the array moves only after a program has replaced it.
  if (dims == nullptr || WasReplaced()) {
    TfLiteIntArrayFree(std::exchange(dims, NewIntArray(std::array<int32_t, kMaxRank>{})));
  }
  dims->size = tensor_.rank();
  std::ranges::copy(tensor_.dims(), dims->data);
  allocation_type = own_allocation_type_;
  bytes = tensor_.byte_size();
  // A variable may have moved since it was read.
  const bool has_data = is_allocated && !tensor_.info().is_read_only;
  data.data = has_data || allocation_type == kTfLiteMmapRo ? tensor_.bytes() : nullptr;
}

Status TensorView::AdoptReplacement() {
  return is_input_ && WasReplaced() ? Adopt(*this, tensor_) : Ok();
}

Status TensorView::CheckCopy(const void* other, size_t size, size_t expected_size) const {
  if (data.data == nullptr) return Invalid("{} has no data; is it allocated?", tensor_);
  if (size != expected_size) return Invalid("{} has {} bytes, not {}", tensor_, bytes, size);
  return other == nullptr && size > 0 ? Invalid("the buffer for {} is null", tensor_) : Ok();
}

Status TensorView::Write(const void* from, size_t size) {
  const bool holds_strings = type == kTfLiteString;
  FLATRUN_TRY(CheckCopy(from, size, holds_strings ? size : bytes));
  if (allocation_type == kTfLiteMmapRo || allocation_type == kTfLitePersistentRo ||
      (holds_strings && !is_input_)) {
    return Invalid("{} is read-only", tensor_);
  }
  if (!holds_strings) {
    if (size > 0) std::memmove(data.data, from, size);
    return Ok();
  }
  TfLiteTensor strings = {.data = {const_cast<void*>(from)}, .dims = dims, .bytes = size};
  const Status status = Adopt(strings, tensor_).At("input");
  Update(true);
  return status;
}

TfLiteStatus TensorView::CopyFrom(const void* from, size_t size) {
  return reporter_.Report(Write(from, size));
}

TfLiteStatus TensorView::CopyTo(void* to, size_t size) const {
  const Status status = CheckCopy(to, size, bytes);
  if (status.ok() && size > 0) std::memmove(to, data.data, size);
  return reporter_.Report(status);
}

}  // namespace flatrun::capi
