#include "core/capi/reporter.h"

#include <cstdio>

namespace flatrun::capi {
namespace {

void Send(const Reporter& reporter, const char* format, ...) {
  va_list args;
  va_start(args, format);
  reporter.function(reporter.user_data, format, args);
  va_end(args);
}

}  // namespace

TfLiteStatus Reporter::Report(Status status) const {
  if (status.ok()) return kTfLiteOk;
  // Never as the format, since it holds the model's text.
  const std::string message = Status::message();
  if (function != nullptr) {
    Send(*this, "%s", message.c_str());
  } else {
    std::fprintf(stderr, "flatrun: %s\n", message.c_str());
  }
  return status.code() == Code::kCancelled ? kTfLiteCancelled : kTfLiteError;
}

}  // namespace flatrun::capi
