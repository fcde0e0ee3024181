#include <algorithm>

#include "core/capi/handles.h"
#include "core/capi/xnnpack_delegate.h"
#include "schema/codes_generated.h"

namespace {

void AddKernel(TfLiteInterpreterOptions* options, int op, const char* name,
               const TfLiteRegistration* given, int min_version, int max_version) {
  if (options == nullptr) return;
  if (name == nullptr || given == nullptr) {
    options->fault = "an operator whose name or registration is null";
    return;
  }
  // Field by field, since older programs' registrations are shorter, or partly uninitialised.
  const TfLiteRegistration functions = {given->init, given->free, given->prepare, given->invoke};
  options->ops.push_back({op, name, min_version, max_version, functions});
}

}  // namespace

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCreate() { return new TfLiteInterpreterOptions; }

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions* options) {
  return options == nullptr ? nullptr : new TfLiteInterpreterOptions(*options);
}

void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions* options) { delete options; }

void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions* options, int32_t threads) {
  if (options != nullptr) options->threads = threads;
}

void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions* options,
                                              FlatrunReporter reporter, void* user_data) {
  if (options != nullptr) options->reporter = {reporter, user_data};
}

TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions* options,
                                                        bool enable) {
  if (options == nullptr) return kTfLiteError;
  options->can_cancel = enable;
  return kTfLiteOk;
}

void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions* options,
                                         TfLiteOpaqueDelegate* delegate) {
  if (options == nullptr) return;
  if (const std::optional<int> threads = flatrun::capi::ThreadsOfXnnpackDelegate(delegate)) {
    options->xnnpack_threads = std::max(options->xnnpack_threads, *threads);
  } else {
    options->fault = "a TensorFlow Lite delegate plug-in, which flatrun cannot use";
  }
}

void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions* /*options*/, bool /*enable*/) {}

void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions* options,
                                          TfLiteBuiltinOperator op,
                                          const TfLiteRegistration* registration,
                                          int32_t min_version, int32_t max_version) {
  AddKernel(options, op, "", registration, min_version, max_version);
}

void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions* options, const char* name,
                                         const TfLiteRegistration* registration,
                                         int32_t min_version, int32_t max_version) {
  AddKernel(options, flatrun::schema::BuiltinOperator_CUSTOM, name, registration, min_version,
            max_version);
}

void TfLiteInterpreterOptionsAddOperator(TfLiteInterpreterOptions* options,
                                         TfLiteOperator* /*op*/) {
  if (options == nullptr) return;
  options->fault = "a TensorFlow Lite operator plug-in, which flatrun cannot use";
}
