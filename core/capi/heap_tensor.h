#pragma once

// C code may free a tensor's shape or data and put its own in their place, so for tensors that it
// may treat so, they come from malloc.

#include "core/capi/c_api_kernels.h"
#include "core/runtime/tensor.h"

namespace flatrun::capi {

TfLiteIntArray* NewIntArray(Dims values);
// Empty for null.
Dims ValuesOf(const TfLiteIntArray* array);

// Whether the tensor's data comes from malloc.
bool OwnsData(const TfLiteTensor& tensor);
// Gives such a tensor room for `bytes`, and keeps what it holds.
Status Reallocate(TfLiteTensor& tensor, size_t bytes);

// Gives `tensor` the shape and the value that C code has left in `source`, if they are sound.
Status Adopt(const TfLiteTensor& source, Tensor& tensor);

}  // namespace flatrun::capi
