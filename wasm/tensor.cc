// Exports through which JavaScript reads and writes tensors.
#include "core/runtime/tensor.h"

#include "wasm/boundary.h"

namespace flatrun::wasm {

// One fixed record carries a tensor each way, so that a run allocates nothing.
struct TensorView {
  const std::byte* data;
  int32_t rank;
  std::array<int32_t, kMaxRank> dims;
};

namespace {

TensorView view;

}  // namespace

FLATRUN_EXPORT(tensor_view) TensorView* ViewOf(const Tensor* tensor) {
  if (tensor == nullptr) return &view;
  view.data = tensor->bytes();
  view.rank = tensor->rank();
  for (int axis = 0; axis < view.rank; ++axis) view.dims[axis] = tensor->dim(axis);
  return &view;
}

// Gives a tensor the view's shape and room for its data, and points the view at that.
FLATRUN_EXPORT(tensor_reserve) Status TensorReserve(Tensor* tensor, double string_bytes) {
  const Dims dims(view.dims.data(), view.rank);
  const bool is_string = tensor->type() == Type::kString;
  if (is_string || !SameDims(dims, tensor->dims()) || tensor->bytes() == nullptr) {
    const Shape before = tensor->shape();
    Status status = tensor->Resize(dims);
    if (status.ok() && is_string) {
      status = tensor->ReserveStrings(static_cast<uint64_t>(string_bytes));
    }
    if (!status.ok()) {
      // A signature may leave this input out, and the run would then read it as it is.
      static_cast<void>(tensor->Resize(before));
      return status.At("\"{}\"", tensor->info().name);
    }
  }
  view.data = tensor->bytes();
  return Ok();
}

}  // namespace flatrun::wasm
