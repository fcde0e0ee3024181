#pragma once

#include "core/capi/reporter.h"
#include "core/capi/tensor_description.h"
#include "core/runtime/subgraph.h"

namespace flatrun::capi {

// A tensor of an interpreter, as a C program sees it.
class TensorView : public TensorDescription {
 public:
  TensorView(Subgraph& subgraph, int index, const Reporter& reporter);
  TensorView(const TensorView&) = delete;
  ~TensorView();

  // Until the subgraph is allocated, only a constant shows its data.
  void Update(bool is_allocated);

  // go-tflite sets a string input by putting its own `dims`, `data` and `allocation_type` in the
  // struct. This copies such a value in.
  Status AdoptReplacement();

  TfLiteStatus CopyFrom(const void* from, size_t size);
  TfLiteStatus CopyTo(void* to, size_t size) const;

 private:
  bool WasReplaced() const { return allocation_type != own_allocation_type_; }
  Status CheckCopy(const void* other, size_t size, size_t expected_size) const;
  Status Write(const void* from, size_t size);

  Tensor& tensor_;
  const Reporter& reporter_;
  bool is_input_;
  TfLiteAllocationType own_allocation_type_;
};

}  // namespace flatrun::capi
