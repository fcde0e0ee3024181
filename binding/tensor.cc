// Exports through which JavaScript reads and writes tensors.
#include "core/runtime/tensor.h"

#include "binding/boundary.h"

namespace flatrun {

// One fixed record carries a tensor each way, so that a run allocates nothing.
struct TensorView {
  const std::byte* data;
  int32_t rank;
  std::array<int32_t, kMaxRank> dims;
};

namespace {

FLATRUN_PER_THREAD TensorView view;

}  // namespace

FLATRUN_FUNCTION(tensor_view, TensorView*, const Tensor* tensor) {
  if (tensor == nullptr) return &view;
  view.data = tensor->bytes();
  view.rank = tensor->rank();
  for (int axis = 0; axis < view.rank; ++axis) view.dims[axis] = tensor->dim(axis);
  return &view;
}

// Gives a tensor the view's shape, and leaves finding room to the planner.
FLATRUN_FUNCTION(tensor_set_shape, Status, Tensor* tensor) {
  return tensor->SetShape(Dims(view.dims.data(), view.rank));
}

// Gives a tensor the view's shape and room for its data, and points the view at that.
FLATRUN_FUNCTION(tensor_reserve, Status, Tensor* tensor, double string_bytes) {
  const Shape before = tensor->shape();
  Status status = tensor->Resize(Dims(view.dims.data(), view.rank));
  if (status.ok() && tensor->type() == Type::kString) {
    status = tensor->ReserveStrings(static_cast<uint64_t>(string_bytes));
  }
  view.data = tensor->bytes();
  if (status.ok()) return status;
  // A signature may leave this input out. With no data, its run then reads it as zeros.
  static_cast<void>(tensor->SetShape(before));
  tensor->TakeBuffer();
  return status.At("\"{}\"", tensor->info().name);
}

}  // namespace flatrun
