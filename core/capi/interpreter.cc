#include <algorithm>

#include "core/builtins.h"
#include "core/capi/handles.h"

namespace flatrun::capi {
namespace {

Result<std::unique_ptr<Interpreter>> Create(const TfLiteModel* model,
                                            const TfLiteInterpreterOptions& given) {
  if (model == nullptr) return Invalid("the model is null");
  if (given.threads < -1) return Invalid("{} threads; the least is -1", given.threads);
  if (given.fault != nullptr) return Unsupported("the options hold {}", given.fault);
  FLATRUN_TRY(CheckTunedTarget());
  const auto dynamic = std::make_shared<DynamicOutputs>();
  InterpreterOptions options{.resolver = ResolverWith(given.ops, *model->model, dynamic),
                             .delegates = {TunedDelegate()},
                             .any_input_shape = true};
  if (const int threads = std::max(given.threads, given.xnnpack_threads); threads > 1) {
    options.pool = std::make_shared<ThreadPool>();
    // Fewer threads give the same results.
    static_cast<void>(options.pool->Grow(std::min(threads, kMaxThreads)));
    options.threads = options.pool->threads();
  }
  if (auto made = Interpreter::Create(model->model, options); !dynamic->are_wanted) return made;
  dynamic->are_planned = true;
  return Interpreter::Create(model->model, std::move(options));
}

int IndexIn(const TfLiteInterpreter& owner, const std::vector<int>& list, int i, const char* what) {
  const int* tensor = ItemAt(owner, list, i, what);
  return tensor == nullptr ? kAbsent : *tensor;
}

TfLiteTensor* ViewOrNull(const TfLiteInterpreter* owner, int tensor) {
  return tensor == kAbsent ? nullptr : owner->ViewOf(0, tensor);
}

}  // namespace
}  // namespace flatrun::capi

using flatrun::kAbsent;
using flatrun::capi::IndexIn;
using flatrun::capi::ViewOrNull;

TfLiteInterpreter* TfLiteInterpreterCreate(const TfLiteModel* model,
                                           const TfLiteInterpreterOptions* options) {
  const TfLiteInterpreterOptions given = options == nullptr ? TfLiteInterpreterOptions{} : *options;
  auto [status, interpreter] = flatrun::capi::Create(model, given);
  if (given.reporter.Report(status) != kTfLiteOk) return nullptr;
  return new TfLiteInterpreter(std::move(interpreter), given);
}

void TfLiteInterpreterDelete(TfLiteInterpreter* interpreter) { delete interpreter; }

TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter* interpreter, int32_t input,
                                                const int* dims, int32_t rank) {
  return interpreter == nullptr ? kTfLiteError : interpreter->Resize(0, input, dims, rank);
}

TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? kTfLiteError : interpreter->Allocate(0);
}

TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? kTfLiteError : interpreter->Invoke(0);
}

TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? kTfLiteError : interpreter->Cancel();
}

int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? 0 : std::ssize(interpreter->main_graph().inputs);
}

int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? 0 : std::ssize(interpreter->main_graph().outputs);
}

TfLiteTensor* TfLiteInterpreterGetInputTensor(const TfLiteInterpreter* interpreter, int32_t input) {
  return ViewOrNull(interpreter, TfLiteInterpreterGetInputTensorIndex(interpreter, input));
}

const TfLiteTensor* TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter* interpreter,
                                                     int32_t output) {
  return ViewOrNull(interpreter, TfLiteInterpreterGetOutputTensorIndex(interpreter, output));
}

const int* TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? nullptr : interpreter->main_graph().inputs.data();
}

const int* TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? nullptr : interpreter->main_graph().outputs.data();
}

int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter* interpreter, int32_t input) {
  if (interpreter == nullptr) return kAbsent;
  return IndexIn(*interpreter, interpreter->main_graph().inputs, input, "input");
}

int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter* interpreter,
                                              int32_t output) {
  if (interpreter == nullptr) return kAbsent;
  return IndexIn(*interpreter, interpreter->main_graph().outputs, output, "output");
}

TfLiteTensor* TfLiteInterpreterGetTensor(const TfLiteInterpreter* interpreter, int index) {
  if (interpreter == nullptr) return nullptr;
  const auto& tensors = interpreter->main_graph().tensors;
  const bool exists = flatrun::capi::ItemAt(*interpreter, tensors, index, "tensor") != nullptr;
  return exists ? interpreter->ViewOf(0, index) : nullptr;
}

TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? kTfLiteError : interpreter->ResetVariables();
}

int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? 0 : std::ssize(interpreter->variables());
}

TfLiteTensor* TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter* interpreter,
                                                 int32_t variable) {
  if (interpreter == nullptr) return nullptr;
  return ViewOrNull(interpreter,
                    IndexIn(*interpreter, interpreter->variables(), variable, "variable"));
}
