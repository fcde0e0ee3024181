#include <algorithm>

#include "core/capi/handles.h"

using flatrun::NamedTensor;
using flatrun::SignatureDef;
using flatrun::capi::AsCString;
using flatrun::capi::ItemAt;

struct TfLiteSignatureRunner {
  const char* NameAt(const std::vector<NamedTensor>& list, int i, const char* what) const {
    const NamedTensor* named = ItemAt(*interpreter, list, i, what);
    return named == nullptr ? nullptr : AsCString(named->name);
  }

  // Null, with a report, if there is none.
  const NamedTensor* Find(const std::vector<NamedTensor>& list, const char* name,
                          const char* what) const {
    for (const NamedTensor& named : list) {
      if (name != nullptr && named.name == name) return &named;
    }
    interpreter->Report(flatrun::Invalid("signature \"{}\" has no {} \"{}\"", signature.key, what,
                                         name == nullptr ? "(null)" : name));
    return nullptr;
  }

  TfLiteTensor* ViewOf(const NamedTensor* named) const {
    return named == nullptr ? nullptr : interpreter->ViewOf(signature.subgraph, named->tensor);
  }

  TfLiteInterpreter* interpreter;
  SignatureDef signature;
};

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter* interpreter) {
  return interpreter == nullptr ? 0 : std::ssize(interpreter->model().signatures);
}

const char* TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter* interpreter,
                                             int32_t signature) {
  if (interpreter == nullptr) return nullptr;
  const auto* found = ItemAt(*interpreter, interpreter->model().signatures, signature, "signature");
  return found == nullptr ? nullptr : AsCString(found->key);
}

TfLiteSignatureRunner* TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter* interpreter,
                                                           const char* key) {
  if (interpreter == nullptr) return nullptr;
  for (const SignatureDef& signature : interpreter->model().signatures) {
    if (key == nullptr || signature.key != key) continue;
    if (!signature.fault.empty()) {
      flatrun::Status::message() = signature.fault;
      interpreter->Report(flatrun::Status(flatrun::Code::kInvalid));
      return nullptr;
    }
    // The API takes the interpreter as const, though the runner changes it.
    return new TfLiteSignatureRunner{const_cast<TfLiteInterpreter*>(interpreter), signature};
  }
  interpreter->Report(
      flatrun::Invalid("there is no signature \"{}\"", key == nullptr ? "(null)" : key));
  return nullptr;
}

void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner* runner) { delete runner; }

size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner* runner) {
  return runner == nullptr ? 0 : runner->signature.inputs.size();
}

size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner* runner) {
  return runner == nullptr ? 0 : runner->signature.outputs.size();
}

const char* TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner* runner, int32_t input) {
  return runner == nullptr ? nullptr : runner->NameAt(runner->signature.inputs, input, "input");
}

const char* TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner* runner,
                                               int32_t output) {
  return runner == nullptr ? nullptr : runner->NameAt(runner->signature.outputs, output, "output");
}

TfLiteTensor* TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner* runner, const char* name) {
  if (runner == nullptr) return nullptr;
  return runner->ViewOf(runner->Find(runner->signature.inputs, name, "input"));
}

const TfLiteTensor* TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner* runner,
                                                         const char* name) {
  if (runner == nullptr) return nullptr;
  return runner->ViewOf(runner->Find(runner->signature.outputs, name, "output"));
}

TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner* runner, const char* name,
                                                    const int* dims, int32_t rank) {
  if (runner == nullptr) return kTfLiteError;
  const NamedTensor* named = runner->Find(runner->signature.inputs, name, "input");
  if (named == nullptr) return kTfLiteError;
  const int subgraph = runner->signature.subgraph;
  const std::vector<int>& inputs = runner->interpreter->model().graphs[subgraph].inputs;
  const int input = std::ranges::find(inputs, named->tensor) - inputs.begin();
  return runner->interpreter->Resize(subgraph, input, dims, rank);
}

TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner* runner) {
  return runner == nullptr ? kTfLiteError
                           : runner->interpreter->Allocate(runner->signature.subgraph);
}

TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner* runner) {
  return runner == nullptr ? kTfLiteError : runner->interpreter->Invoke(runner->signature.subgraph);
}

TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner) {
  return runner == nullptr ? kTfLiteError : runner->interpreter->Cancel();
}
