#include "core/capi/kernel_context.h"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace flatrun::capi {
namespace {

// As in TensorFlow Lite, a kernel may add this many tensors in a call and keep its pointers.
constexpr size_t kHeadroom = 16;

static_assert(offsetof(TfLiteContext, GetTensor) == 20 * sizeof(void*));

}  // namespace

KernelContext::KernelContext(int operands) : TfLiteContext{}, operands_(operands) {
  impl_ = this;
  recommended_num_threads = 1;
  ReportError = NoteError;
  ResizeTensor = [](TfLiteContext* context, TfLiteTensor* tensor, TfLiteIntArray* dims) {
    if (Of(context).Resize(tensor, dims).ok()) return kTfLiteOk;
    Of(context).error_ = Status::message();
    return kTfLiteError;
  };
  AddTensors = [](TfLiteContext* context, int count, int* first_index) {
    return Of(context).Add(count, first_index);
  };
  GetTensor = [](const TfLiteContext* context, int index) {
    return static_cast<size_t>(index) < context->tensors_size ? &context->tensors[index] : nullptr;
  };
  GetExecutionPlan = [](TfLiteContext*, TfLiteIntArray**) { return kTfLiteError; };
  GetNodeAndRegistration = [](TfLiteContext*, int, TfLiteNode**, TfLiteRegistration**) {
    return kTfLiteError;
  };
  GetExternalContext = [](TfLiteContext*, int) -> void* { return nullptr; };
  SetExternalContext = [](TfLiteContext*, int, void*) {};
  Add(operands, nullptr);
}

KernelContext::~KernelContext() {
  for (TfLiteTensor& tensor : tensors_) {
    TfLiteTensorDataFree(&tensor);
    TfLiteIntArrayFree(tensor.dims);
    TfLiteIntArrayFree(const_cast<TfLiteIntArray*>(tensor.dims_signature));
  }
}

KernelContext& KernelContext::Of(const TfLiteContext* context) {
  return *static_cast<KernelContext*>(context->impl_);
}

void KernelContext::NoteError(TfLiteContext* context, const char* format, ...) {
  std::array<char, 1024> text{};
  va_list args;
  va_start(args, format);
  std::vsnprintf(text.data(), text.size(), format, args);
  va_end(args);
  // The first is the cause.
  if (Of(context).error_.empty()) Of(context).error_ = text.data();
}

TfLiteStatus KernelContext::Add(int count, int* first_index) {
  if (static_cast<uint64_t>(count) > kMaxTensors) return kTfLiteError;
  if (first_index != nullptr) *first_index = static_cast<int>(tensors_.size());
  tensors_.resize(tensors_.size() + count, {.name = "", .buffer_handle = -1});
  temporaries_.resize(tensors_.size());
  tensors = tensors_.data();
  tensors_size = tensors_.size();
  return kTfLiteOk;
}

void KernelContext::Describe(int index, const Tensor& tensor) {
  TfLiteTensor& shown = tensors_[index];
  shown = descriptions_.emplace_back(tensor);  // NOLINT(cppcoreguidelines-slicing)
  shown.dims = NewIntArray(tensor.dims());
  shown.dims_signature = TfLiteIntArrayCopy(shown.dims_signature);
  shown.bytes = tensor.byte_size();
  const TensorInfo& info = tensor.info();
  shown.allocation_type = info.is_constant && info.sparsity == nullptr ? kTfLiteMmapRo
                          : info.is_variable                           ? kTfLiteArenaRwPersistent
                                                                       : kTfLiteArenaRw;
}

void KernelContext::Show(int index, const Tensor& tensor, bool has_data) {
  TfLiteTensor& shown = tensors_[index];
  if (!SameDims(ValuesOf(shown.dims), tensor.dims())) {
    TfLiteIntArrayFree(std::exchange(shown.dims, NewIntArray(tensor.dims())));
  }
  shown.bytes = tensor.byte_size();
  has_data |= shown.allocation_type == kTfLiteMmapRo;
  shown.data.data = has_data ? const_cast<std::byte*>(tensor.bytes()) : nullptr;
}

Status KernelContext::Resize(TfLiteTensor* tensor, TfLiteIntArray* dims) {
  const Shape shape = ValuesOf(dims);
  if (tensor == nullptr || dims != tensor->dims) TfLiteIntArrayFree(dims);
  if (tensor == nullptr || dims == nullptr) return Invalid("ResizeTensor was given null");
  FLATRUN_TRY(shape.Check());
  FLATRUN_TRY_ASSIGN(const Type type, TypeOfCode(tensor->type));
  const uint64_t bytes = ByteSize(type, Count(shape));
  if (bytes > kMaxTensorSize) {
    return OverLimit("{}{} takes more than {} bytes", type, shape, kMaxTensorSize);
  }
  const size_t index = tensor - tensors;
  if (OwnsData(*tensor)) {
    // The kernel gives strings their room when it writes them.
    if (type != Type::kString) FLATRUN_TRY(Reallocate(*tensor, bytes));
  } else if (index >= operands_) {
    FLATRUN_TRY(temporaries_[index].Reserve(allocator_, bytes));
    tensor->data.data = temporaries_[index].data();
  } else if (tensor->data.data != nullptr && !SameDims(shape, ValuesOf(tensor->dims))) {
    return Invalid("\"{}\" cannot take the shape {}, since prepare did not make it kTfLiteDynamic",
                   tensor->name, shape);
  }
  if (type != Type::kString) tensor->bytes = bytes;
  TfLiteIntArrayFree(std::exchange(tensor->dims, NewIntArray(shape)));
  return Ok();
}

Status KernelContext::Call(const char* what, FunctionRef<TfLiteStatus()> call) {
  error_.clear();
  tensors_.reserve(tensors_.size() + kHeadroom);
  tensors = tensors_.data();
  if (call() == kTfLiteOk) return Ok();
  return Fail(Code::kFailed, "its kernel failed in {}{}{}",
              {what, error_.empty() ? "" : ": ", error_});
}

}  // namespace flatrun::capi
