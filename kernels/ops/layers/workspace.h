#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "core/runtime/op_context.h"
#include "kernels/ops/common/elements.h"

namespace flatrun {

// In Prepare: scratch for those of `tensors` that are not of `type`, and for `extra` more values.
void RequestWorkspace(OpContext& op, Type type, std::initializer_list<const Tensor*> tensors,
                      int64_t extra = 0);

// Hands out that scratch, so that one loop on float or double serves tensors of every type.
template <typename T>
class Workspace {
 public:
  explicit Workspace(const OpContext& op) : next_(op.scratch<T>()) {}

  std::span<T> Take(size_t count) { return {std::exchange(next_, next_ + count), count}; }

  // The tensor's own data if it is of type T, and else room that is not filled.
  std::span<T> RoomFor(const Tensor& tensor) {
    const size_t count = tensor.count();
    if (tensor.type() != TypeOf<T>()) return Take(count);
    return {const_cast<T*>(tensor.data<T>()), count};
  }

  // Its stored values, not dequantised.
  const T* Elements(const Tensor& tensor) {
    const std::span<T> room = RoomFor(tensor);
    if (tensor.type() != TypeOf<T>()) ReadElements(tensor, 0, room);
    return room.data();
  }

 private:
  T* next_;
};

// Stores what was computed in RoomFor(output). Integers round half away from zero, and saturate.
void StoreRounded(std::span<float> values, Tensor& output);

}  // namespace flatrun
