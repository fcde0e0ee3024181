#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/runtime/tensor.h"

namespace flatrun {

// A shape in which -1 is an unknown dimension. With no value, the rank is unknown too.
using PartialShape = std::optional<Shape>;

// A list of tensors, as a value. Copies share a log of writes and each sees the part that was
// written before it, so a loop that sets one item in each turn takes linear time.
class TensorList : public Object {
 public:
  static constexpr char kKind = 0;

  TensorList() : Object(&kKind) {}
  // Makes it a list of `size` items that are not set.
  Status Start(Allocator& allocator, Type type, const PartialShape& item_shape, int64_t size);

  Type type() const { return type_; }
  const PartialShape& item_shape() const { return item_shape_; }
  int size() const { return size_; }

  // Points `view`, which has the list's type, at an item until the next change to any copy. False
  // if the item is not set.
  bool Get(int index, Tensor& view) const;
  Status Set(int index, const Tensor& item);
  // Items that it adds are not set.
  Status Resize(int64_t size);

 private:
  struct Write;
  struct Log;

  const Write* Find(int index) const;
  Status Append(int index, const Shape& shape, Bytes bytes);
  // Moves to a log of its own, which holds only its current items.
  Status Rewrite();

  Type type_ = Type::kFloat32;
  PartialShape item_shape_;
  int size_ = 0;
  std::shared_ptr<Log> log_;
  int seen_ = 0;  // How many of the log's writes it sees.
};

}  // namespace flatrun
