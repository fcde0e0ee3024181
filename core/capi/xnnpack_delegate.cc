// Every interpreter has the tuned path, so the XNNPACK delegate only carries a number of threads.

#include "core/capi/xnnpack_delegate.h"

#include <cstring>

namespace {

constexpr char kTag = 0;

// Every TfLiteDelegate starts with a pointer to its own data, by which ours are told from others.
struct XnnpackDelegate {
  const void* data = &kTag;
  int threads = 0;
};

}  // namespace

std::optional<int> flatrun::capi::ThreadsOfXnnpackDelegate(const TfLiteDelegate* delegate) {
  const void* data = nullptr;
  if (delegate != nullptr) std::memcpy(static_cast<void*>(&data), delegate, sizeof data);
  if (data != &kTag) return std::nullopt;
  return reinterpret_cast<const XnnpackDelegate*>(delegate)->threads;
}

TfLiteXNNPackDelegateOptions TfLiteXNNPackDelegateOptionsDefault() { return {}; }

TfLiteDelegate* TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions* options) {
  return reinterpret_cast<TfLiteDelegate*>(
      new XnnpackDelegate{.threads = options == nullptr ? 0 : options->num_threads});
}

void TfLiteXNNPackDelegateDelete(TfLiteDelegate* delegate) {
  if (flatrun::capi::ThreadsOfXnnpackDelegate(delegate)) {
    delete reinterpret_cast<XnnpackDelegate*>(delegate);
  }
}
