#include <cstring>

#include "core/capi/tensor_view.h"

using flatrun::capi::TensorView;

namespace {

bool IsView(const TfLiteTensor& tensor) { return tensor.allocation == &tensor; }

// For the tensors that a C kernel is given.
TfLiteStatus CopyWhole(const TfLiteTensor& tensor, void* to, const void* from, size_t size) {
  if (size != tensor.bytes || to == nullptr || from == nullptr) return kTfLiteError;
  std::memmove(to, from, size);
  return kTfLiteOk;
}

}  // namespace

TfLiteType TfLiteTensorType(const TfLiteTensor* tensor) {
  return tensor == nullptr ? kTfLiteNoType : tensor->type;
}

int32_t TfLiteTensorNumDims(const TfLiteTensor* tensor) {
  return tensor == nullptr ? -1 : tensor->dims->size;
}

int32_t TfLiteTensorDim(const TfLiteTensor* tensor, int32_t axis) {
  return axis >= 0 && axis < TfLiteTensorNumDims(tensor) ? tensor->dims->data[axis] : -1;
}

size_t TfLiteTensorByteSize(const TfLiteTensor* tensor) {
  return tensor == nullptr ? 0 : tensor->bytes;
}

void* TfLiteTensorData(const TfLiteTensor* tensor) {
  return tensor == nullptr ? nullptr : tensor->data.data;
}

const char* TfLiteTensorName(const TfLiteTensor* tensor) {
  return tensor == nullptr ? nullptr : tensor->name;
}

TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor* tensor) {
  return tensor == nullptr ? TfLiteQuantizationParams{} : tensor->params;
}

TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor* tensor, const void* from, size_t size) {
  if (tensor == nullptr) return kTfLiteError;
  if (!IsView(*tensor)) return CopyWhole(*tensor, tensor->data.data, from, size);
  return static_cast<TensorView*>(tensor)->CopyFrom(from, size);
}

TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor* tensor, void* to, size_t size) {
  if (tensor == nullptr) return kTfLiteError;
  if (!IsView(*tensor)) return CopyWhole(*tensor, to, tensor->data.data, size);
  return static_cast<const TensorView*>(tensor)->CopyTo(to, size);
}
