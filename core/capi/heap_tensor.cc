#include "core/capi/heap_tensor.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "core/graph/strings.h"

namespace flatrun::capi {

TfLiteIntArray* NewIntArray(Dims values) {
  TfLiteIntArray* array = TfLiteIntArrayCreate(static_cast<int>(values.size()));
  if (array == nullptr) std::abort();
  std::ranges::copy(values, array->data);
  return array;
}

Dims ValuesOf(const TfLiteIntArray* array) {
  return array == nullptr ? Dims() : Dims(array->data, std::max(array->size, 0));
}

bool OwnsData(const TfLiteTensor& tensor) {
  return tensor.allocation_type == kTfLiteDynamic || tensor.allocation_type == kTfLitePersistentRo;
}

Status Reallocate(TfLiteTensor& tensor, size_t bytes) {
  void* data = std::realloc(tensor.data.data, bytes + kSpareBytes);
  if (data == nullptr) return OverLimit("out of memory for {} bytes", bytes);
  tensor.data.data = data;
  tensor.bytes = bytes;
  return Ok();
}

Status Adopt(const TfLiteTensor& source, Tensor& tensor) {
  const Shape shape = ValuesOf(source.dims);
  FLATRUN_TRY(shape.Check());
  const auto* bytes = static_cast<const std::byte*>(source.data.data);
  const size_t size = bytes == nullptr ? 0 : source.bytes;
  if (tensor.type() == Type::kString) {
    // A copy is aligned, and can be checked before the old strings are lost.
    const std::vector strings(bytes, bytes + size);
    FLATRUN_TRY(CheckStrings(strings, Count(shape)).At("{}", tensor));
    FLATRUN_TRY(tensor.SetShape(shape));
    FLATRUN_TRY(tensor.ReserveStrings(size));
    std::ranges::copy(strings, tensor.bytes());
    return Ok();
  }
  if (size < ByteSize(tensor.type(), Count(shape))) {
    return Invalid("{} was given {} bytes for the shape {}", tensor, size, shape);
  }
  FLATRUN_TRY(tensor.Resize(shape));
  std::copy_n(bytes, tensor.byte_size(), tensor.bytes());
  return Ok();
}

}  // namespace flatrun::capi

TfLiteIntArray* TfLiteIntArrayCreate(int size) {
  if (size < 0 || size > flatrun::kMaxTensorSize / static_cast<int>(sizeof(int))) return nullptr;
  auto* array = static_cast<TfLiteIntArray*>(std::malloc(sizeof(int) * (size + 1)));
  if (array != nullptr) array->size = size;
  return array;
}

TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array) {
  return array == nullptr ? nullptr : flatrun::capi::NewIntArray(flatrun::capi::ValuesOf(array));
}

void TfLiteIntArrayFree(TfLiteIntArray* array) { std::free(array); }

void TfLiteTensorDataFree(TfLiteTensor* tensor) {
  if (tensor == nullptr) return;
  if (flatrun::capi::OwnsData(*tensor)) std::free(tensor->data.data);
  tensor->data.data = nullptr;
}
