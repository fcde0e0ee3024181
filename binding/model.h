#pragma once

#include <memory>
#include <vector>

#include "core/graph/model.h"
#include "core/optimize/open_axes.h"
#include "core/runtime/op_resolver.h"

namespace flatrun {

// A model while JavaScript supplies its files and custom operators. Interpreters outlive it.
struct ModelHandle {
  // The argument is its name. Its bytes, and kSpareBytes more, must last as long as the model.
  Status AddFile(Bytes bytes);

  std::shared_ptr<Model> model;
  // The .tflite file, and then those of external weights.
  std::vector<NamedBytes> files;
  Buffer open_file;
  OpResolver resolver;
  std::shared_ptr<const OpenAxes> open_axes;
};

}  // namespace flatrun
