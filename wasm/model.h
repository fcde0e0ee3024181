#pragma once

#include <memory>
#include <vector>

#include "core/graph/model.h"

namespace flatrun::wasm {

// A model while JavaScript streams its files into the heap. Interpreters outlive it.
struct ModelHandle {
  std::shared_ptr<Model> model;
  // The .tflite file, and then those of external weights.
  std::vector<NamedBytes> files;
  Buffer open_file;
};

}  // namespace flatrun::wasm
