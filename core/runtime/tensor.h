#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/base/allocator.h"
#include "core/base/function_ref.h"
#include "core/graph/graph.h"

namespace flatrun {

// A value that is no array: a resource variable, a hash table, a list of tensors.
class Object {
 public:
  // Without RTTI, the address of a class's own `kKind` tells the kinds apart.
  explicit Object(const void* kind) : kind_(kind) {}
  virtual ~Object() = default;

  template <typename T>
  static T* Cast(Object* object) {
    return object != nullptr && object->kind_ == &T::kKind ? static_cast<T*>(object) : nullptr;
  }

 private:
  const void* kind_;
};

// A declared tensor with its current shape and its data, dense and row-major. Elements narrower
// than a byte are packed, the first in the lowest bits.
class Tensor {
 public:
  // It has no elements until it is given a shape.
  Tensor(const TensorInfo& info, Allocator& allocator) : info_(&info), allocator_(&allocator) {}

  const TensorInfo& info() const { return *info_; }
  Type type() const { return info_->type; }
  const Quantization& quantization() const { return info_->quantization; }
  bool is_quantized() const { return !quantization().scales.empty(); }

  const Shape& shape() const { return shape_; }
  Dims dims() const { return shape_.dims(); }
  int rank() const { return shape_.rank(); }
  int dim(int axis) const { return shape_[axis]; }
  int count() const { return count_; }
  size_t element_size() const { return BitsOf(type()) / 8; }
  size_t byte_size() const { return byte_size_; }

  const std::byte* bytes() const { return data_; }
  std::byte* bytes() { return data_; }
  template <typename T>
  const T* data() const {
    return reinterpret_cast<const T*>(data_);
  }
  template <typename T>
  T* data() {
    return reinterpret_cast<T*>(data_);
  }
  // Element i of a tensor of bools or integers of any width.
  int64_t IndexAt(int i) const;
  std::string_view StringAt(int i) const;

  // Changes the shape alone. The data is not valid again until Allocate or Borrow.
  Status SetShape(const Shape& shape);
  // The same, with the shape of another tensor, which must have the same type.
  Status SetShapeLike(const Tensor& source);
  // Points the data at the tensor's own buffer, which only ever grows. Strings start empty.
  Status Allocate();
  // SetShape, then Allocate.
  Status Resize(const Shape& shape);
  // Allocate, and then the value that a variable starts with: zeros, or an int8 zero point.
  Status Clear();
  // Like Allocate, with room for more bytes than the tensor has.
  Status ReserveBytes(uint64_t bytes);
  void Borrow(const std::byte* data, size_t string_bytes = 0);
  // Leaves the tensor without data, and hands over its own buffer.
  Buffer TakeBuffer();

  // Exchanges values and buffers with a tensor of the same type and shape.
  void SwapData(Tensor& other);
  // Takes the shape and the value of another tensor of the same type.
  Status CopyFrom(const Tensor& source);
  // Sets all count() strings. `string_at` is asked twice for each, and must not view this tensor.
  Status SetStrings(FunctionRef<std::string_view(int)> string_at);
  // Room for `bytes` that the caller lays out as core/graph/strings.h says.
  Status ReserveStrings(uint64_t bytes);

  // The value of a variant. Copies share it, so it does not change once it is set.
  std::shared_ptr<Object> object;

 private:
  const TensorInfo* info_;
  Allocator* allocator_;
  Shape shape_{0};
  int count_ = 0;
  size_t byte_size_ = 0;
  std::byte* data_ = nullptr;
  Buffer buffer_;
};

// "token_ids" int32[1,64]
void AppendTo(std::string& out, const Tensor& tensor);

}  // namespace flatrun
