#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "core/graph/shape.h"
#include "core/graph/type.h"

namespace flatrun::checker {

// A value that needs no interpreter. Its bytes are laid out as a Tensor's are.
struct OwnedTensor {
  template <typename T>
  static OwnedTensor Of(const Shape& shape, const std::vector<T>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return {TypeOf<T>(), shape, {bytes.begin(), bytes.end()}, {}};
  }

  // Empty if T is not the type of the elements.
  template <typename T>
  std::span<const T> values() const {
    return {reinterpret_cast<const T*>(bytes.data()),
            type == TypeOf<T>() ? bytes.size() / sizeof(T) : 0};
  }

  Type type = Type::kFloat32;
  Shape shape;
  std::vector<std::byte> bytes;
  std::string name;
};

// Views [b, c], [b, w, c] or [b, h, w, c] as an image. It must not outlive the tensor.
template <typename T>
struct BhwcView {
  static Result<BhwcView> Of(const OwnedTensor& tensor) {
    const Shape& shape = tensor.shape;
    const int rank = shape.rank();
    if (rank < 2 || rank > 4) return Invalid("a BHWC view needs rank 2 to 4, not {}", shape);
    if (tensor.type != TypeOf<T>()) {
      return Invalid("\"{}\" is {}, not {}", tensor.name, tensor.type, TypeOf<T>());
    }
    return BhwcView{shape[0], rank == 4 ? shape[1] : 1, rank > 2 ? shape[rank - 2] : 1,
                    shape[rank - 1], tensor.values<T>()};
  }

  T operator()(int b, int h, int w, int c) const {
    return values[((b * height + h) * width + w) * channels + c];
  }

  int batch, height, width, channels;
  std::span<const T> values;
};

}  // namespace flatrun::checker
