#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/base/allocator.h"
#include "core/base/status.h"

namespace flatrun {

// A value in a custom operator's FlexBuffer. Whatever is absent, or of another kind than the one
// asked for, reads as 0 or as empty. The FlatBuffers library's reader would link strtod, and its
// verifier lets a key with no terminator through.
class OptionValue {
 public:
  enum class Kind : uint8_t { kAbsent, kDamaged, kNumber, kBool, kText, kBlob, kVector, kMap };

  // Fails if the root, or a value directly in it, reaches outside `bytes`.
  static Result<OptionValue> Root(Bytes bytes);

  Kind kind() const { return kind_; }
  bool is_absent() const { return kind_ == Kind::kAbsent; }
  bool is_map() const { return kind_ == Kind::kMap; }

  // Numbers and bools convert to each other; a real is truncated, and both saturate.
  int AsInt() const;
  float AsFloat() const { return static_cast<float>(number_); }
  double AsDouble() const { return number_; }
  bool AsBool() const { return number_ != 0; }
  std::string_view AsText() const;

  // Of a vector or a map.
  int size() const { return has_bytes() ? 0 : size_; }
  OptionValue At(int index) const;
  OptionValue operator[](std::string_view key) const;
  // A vector of text, in the order of a map's values.
  OptionValue Keys() const;

 private:
  bool has_bytes() const { return kind_ == Kind::kText || kind_ == Kind::kBlob; }
  // The value in the `width` bytes at `position`. `packed` is its type and its own width.
  OptionValue Decode(size_t position, size_t width, int packed) const;
  void ReadNumber(size_t position, size_t width, int type);
  void ReadSequence(int type);
  uint64_t UnsignedAt(size_t position, size_t width) const;

  Bytes bytes_;
  Kind kind_ = Kind::kAbsent;
  double number_ = 0;
  size_t start_ = 0, width_ = 0;
  int size_ = 0;
  int element_type_ = 0;  // Of a typed vector. Otherwise a byte for each follows the elements.
};

// The map in a node's custom_options: `options["stride"].AsInt()`. No bytes are an empty map.
Result<OptionValue> ReadCustomOptions(Bytes bytes);

}  // namespace flatrun
