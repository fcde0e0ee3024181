#pragma once

#include <memory>
#include <span>

#include "core/optimize/open_axes.h"
#include "core/runtime/interpreter.h"

namespace flatrun {

// Finds which of the `wanted` axes may be shorter than the file has them, and every other input's
// axis that has to be as long as one of those. A wanted `length` of 0 stands for the file's. Only
// an axis that has one may reach a carried value. Of the options it reads `resolver` and `carried`.
//
// With shorter axes, every tensor is the start of what it was, but that a product or a softmax
// along such an axis has fewer terms, and that a slice of its last element takes the new last one.
// That suits padding, and keys that a mask closes.
Result<OpenAxes> TraceAxes(std::shared_ptr<const Model> model, InterpreterOptions options,
                           std::span<const InputAxis> wanted);

}  // namespace flatrun
