#include "kernels/ops/common/custom_options.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace flatrun {
namespace {

// FlexBuffers' type numbers. Each run of three or more follows the order int, uint, float.
enum WireType : uint8_t {
  kNull = 0,
  kInt = 1,
  kFloat = 3,
  kKey = 4,
  kString = 5,
  kIndirectInt = 6,
  kIndirectFloat = 8,
  kMap = 9,
  kVector = 10,
  kIntVector = 11,
  kIntPair = 16,  // Then triples and quadruples, which store no length.
  kBlob = 25,
  kBool = 26,
  kBoolVector = 36,
};

bool IsWidth(uint64_t width) { return width <= 8 && std::has_single_bit(width); }

}  // namespace

Result<OptionValue> OptionValue::Root(Bytes bytes) {
  OptionValue root;
  root.bytes_ = bytes;
  // The last two bytes are the root's type and its width.
  const size_t size = bytes.size(), width = size < 2 ? 0 : root.UnsignedAt(size - 1, 1);
  bool is_whole = IsWidth(width) && width + 2 <= size;
  if (is_whole) {
    root = root.Decode(size - 2 - width, width, static_cast<int>(bytes[size - 2]));
    is_whole = root.kind_ != Kind::kDamaged;
  }
  for (int i = 0; is_whole && i < root.size(); ++i) is_whole = root.At(i).kind_ != Kind::kDamaged;
  if (!is_whole) return Invalid("its options are not a valid FlexBuffer");
  return root;
}

uint64_t OptionValue::UnsignedAt(size_t position, size_t width) const {
  uint64_t value = 0;
  std::memcpy(&value, bytes_.data() + position, width);
  return value;
}

OptionValue OptionValue::Decode(size_t position, size_t width, int packed) const {
  const int type = packed >> 2;
  OptionValue value;
  value.bytes_ = bytes_;
  if (type == kNull) return value;
  value.kind_ = Kind::kDamaged;
  if (type <= kFloat || type == kBool) {
    value.ReadNumber(position, width, type);
  } else if (const uint64_t distance = UnsignedAt(position, width); distance <= position) {
    value.start_ = position - distance;
    value.width_ = size_t{1} << (packed & 3);
    if (type >= kIndirectInt && type <= kIndirectFloat) {
      value.ReadNumber(value.start_, value.width_, type - kIndirectInt + kInt);
    } else {
      value.ReadSequence(type);
    }
  }
  return value;
}

void OptionValue::ReadNumber(size_t position, size_t width, int type) {
  if (width > bytes_.size() - position) return;
  const uint64_t bits = UnsignedAt(position, width);
  const size_t unused = 64 - 8 * width;
  kind_ = type == kBool ? Kind::kBool : Kind::kNumber;
  if (type == kFloat) {
    number_ = width == 8 ? std::bit_cast<double>(bits)
                         : std::bit_cast<float>(static_cast<uint32_t>(bits));
  } else {
    number_ = type == kInt ? static_cast<double>(static_cast<int64_t>(bits << unused) >> unused)
                           : static_cast<double>(bits);
  }
}

void OptionValue::ReadSequence(int type) {
  const bool is_text = type == kKey || type == kString || type == kBlob;
  uint64_t size = 0;
  if (type == kKey) {
    size = std::find(bytes_.begin() + start_, bytes_.end(), std::byte{0}) - bytes_.begin() - start_;
  } else if (type >= kIntPair && type < kBlob) {
    size = (type - kIntPair) / 3 + 2;
    element_type_ = (type - kIntPair) % 3 + kInt;
  } else {
    // Before its length, a map has the place of its keys and their width.
    if (start_ < width_ * (type == kMap ? 3 : 1) || (type > kBlob && type != kBoolVector)) return;
    size = UnsignedAt(start_ - width_, width_);
    if (!is_text && type >= kIntVector) element_type_ = type - kIntVector + kInt;
  }
  const size_t bytes_each = is_text ? 1 : width_ + (element_type_ == kNull ? 1 : 0);
  if (size > std::min<size_t>(bytes_.size() - start_, INT32_MAX) / bytes_each) return;
  size_ = static_cast<int>(size);
  kind_ = is_text ? Kind::kText : type == kMap ? Kind::kMap : Kind::kVector;
  if (type == kBlob) kind_ = Kind::kBlob;
}

int OptionValue::AsInt() const {
  return std::isnan(number_) ? 0
                             : static_cast<int>(std::clamp<double>(number_, INT32_MIN, INT32_MAX));
}

std::string_view OptionValue::AsText() const {
  if (!has_bytes()) return {};
  return {reinterpret_cast<const char*>(bytes_.data()) + start_, static_cast<size_t>(size_)};
}

OptionValue OptionValue::At(int index) const {
  if (index < 0 || index >= size()) return {};
  const int packed = element_type_ == kNull
                         ? static_cast<int>(bytes_[start_ + size_ * width_ + index])
                         : element_type_ << 2 | std::countr_zero(width_);
  return Decode(start_ + index * width_, width_, packed);
}

OptionValue OptionValue::Keys() const {
  const uint64_t key_width = is_map() ? UnsignedAt(start_ - 2 * width_, width_) : 0;
  if (!IsWidth(key_width)) return {};
  constexpr int kKeyVector = kIntVector + kKey - kInt;
  return Decode(start_ - 3 * width_, width_, kKeyVector << 2 | std::countr_zero(key_width));
}

OptionValue OptionValue::operator[](std::string_view key) const {
  const OptionValue keys = Keys();
  // The keys are sorted.
  for (int low = 0, high = keys.size(); low < high;) {
    const int middle = low + (high - low) / 2, order = keys.At(middle).AsText().compare(key);
    if (order == 0) return At(middle);
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return {};
}

Result<OptionValue> ReadCustomOptions(Bytes bytes) {
  if (bytes.empty()) return OptionValue();
  FLATRUN_TRY_ASSIGN(const OptionValue root, OptionValue::Root(bytes));
  if (!root.is_map()) return Invalid("its options are not a FlexBuffers map");
  return root;
}

}  // namespace flatrun
