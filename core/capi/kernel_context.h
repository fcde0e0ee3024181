#pragma once

#include <deque>
#include <string>
#include <vector>

#include "core/capi/heap_tensor.h"
#include "core/capi/tensor_description.h"

namespace flatrun::capi {

// What a C kernel sees of the interpreter: its node's tensors, and then the temporaries it adds.
class KernelContext : public TfLiteContext {
 public:
  // `operands` is how many tensors the node has.
  explicit KernelContext(int operands);
  KernelContext(const KernelContext&) = delete;
  ~KernelContext();

  // Once for each operand: its type, name, quantisation and present shape.
  void Describe(int index, const Tensor& tensor);
  // Gives an operand the shape of `tensor`, and its data if that is valid now.
  void Show(int index, const Tensor& tensor, bool has_data);
  // Readies the context for a call of the kernel, and turns what it returns into a Status.
  Status Call(const char* what, FunctionRef<TfLiteStatus()> call);

 private:
  static KernelContext& Of(const TfLiteContext* context);
  static void NoteError(TfLiteContext* context, const char* format, ...);
  Status Resize(TfLiteTensor* tensor, TfLiteIntArray* dims);
  TfLiteStatus Add(int count, int* first_index);

  size_t operands_;
  std::vector<TfLiteTensor> tensors_;
  std::deque<TensorDescription> descriptions_;
  Allocator allocator_;
  std::deque<Buffer> temporaries_;
  std::string error_;
};

}  // namespace flatrun::capi
