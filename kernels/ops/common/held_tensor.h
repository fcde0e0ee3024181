#pragma once

#include "core/runtime/tensor.h"

namespace flatrun {

// A tensor that no graph declares, for a kernel or a resource to keep.
class HeldTensor : public Tensor {
 public:
  HeldTensor(Type type, Allocator& allocator) : Tensor(own_info_, allocator) {
    own_info_.type = type;
  }
  HeldTensor(HeldTensor&&) = delete;

 private:
  TensorInfo own_info_;
};

}  // namespace flatrun
