#pragma once

#include <span>

#include "core/base/status.h"
#include "core/graph/model.h"

namespace flatrun {

struct ModelFiles {
  // The .tflite file. Like the others it must outlive the model, which Model::Keep sees to.
  Bytes flatbuffer;
  // Files of weights, by the names that the model gives them.
  std::span<const NamedBytes> external;
  // Whether kSpareBytes after each file may be read, as after a Buffer. If not, a constant at the
  // very end of one is copied.
  bool have_spare_bytes = false;
};

// Verifies untrusted bytes, fills an empty model from them, and validates it.
Status ReadModel(const ModelFiles& files, Model& model);

}  // namespace flatrun
