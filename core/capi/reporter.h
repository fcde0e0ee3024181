#pragma once

#include "core/base/status.h"
#include "core/capi/c_api.h"

namespace flatrun::capi {

// Where the causes of failures go: to the caller's function, or else to stderr.
struct Reporter {
  // Sends a failure's message on.
  TfLiteStatus Report(Status status) const;

  FlatrunReporter function = nullptr;
  void* user_data = nullptr;
};

}  // namespace flatrun::capi
