#pragma once

#include <memory>
#include <vector>

#include "core/graph/model.h"
#include "core/optimize/open_axes.h"
#include "core/runtime/op_resolver.h"

namespace flatrun::wasm {

// A model while JavaScript supplies its files and custom operators. Interpreters outlive it.
struct ModelHandle {
  std::shared_ptr<Model> model;
  // The .tflite file, and then those of external weights.
  std::vector<NamedBytes> files;
  Buffer open_file;
  OpResolver resolver;
  std::shared_ptr<const OpenAxes> open_axes;
};

}  // namespace flatrun::wasm
