#pragma once

#include <optional>

#include "core/capi/c_api.h"

namespace flatrun::capi {

// The threads that a delegate asks for, or nothing unless TfLiteXNNPackDelegateCreate made it.
std::optional<int> ThreadsOfXnnpackDelegate(const TfLiteDelegate* delegate);

}  // namespace flatrun::capi
