#include "kernels/ops/common/flex_attributes.h"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "kernels/ops/common/custom_options.h"

namespace flatrun {
namespace {

// Field numbers in TensorFlow's node_def.proto and attr_value.proto.
constexpr int kNodeName = 1, kNodeAttribute = 5, kEntryKey = 1, kEntryValue = 2;
constexpr int kList = 1, kText = 2, kInt = 3, kFloat = 4, kBool = 5, kDataType = 6;

// Steps through the fields of a serialised protocol buffer message.
class Fields {
 public:
  explicit Fields(std::string_view message) : rest_(message) {}

  // False at the end of the message, or where it is damaged.
  bool Next() {
    if (rest_.empty()) return false;
    const uint64_t tag = Varint();
    number = tag >> 3;
    bits = 0;
    bytes = {};
    switch (tag & 7) {
      case 0:
        bits = Varint();
        break;
      case 2:
        bytes = Take(Varint());
        break;
      case 1:
      case 5: {
        const std::string_view fixed = Take((tag & 7) == 1 ? 8 : 4);
        std::memcpy(&bits, fixed.data(), fixed.size());
        break;
      }
      default:
        is_damaged_ = true;
    }
    return !is_damaged_;
  }

  bool Seek(uint64_t wanted) {
    while (Next()) {
      if (number == wanted) return true;
    }
    bytes = {};
    return false;
  }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && !at_end(); shift += 7) {
      const auto byte = static_cast<uint8_t>(Take(1)[0]);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    is_damaged_ = true;
    return 0;
  }

  bool at_end() const { return rest_.empty() || is_damaged_; }
  bool is_damaged() const { return is_damaged_; }

  uint64_t number = 0;
  uint64_t bits = 0;       // Of a number.
  std::string_view bytes;  // Of text, a message or a packed list.

 private:
  std::string_view Take(uint64_t size) {
    is_damaged_ |= size > rest_.size();
    const std::string_view taken = rest_.substr(0, is_damaged_ ? 0 : static_cast<size_t>(size));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  bool is_damaged_ = false;
};

std::string_view BytesOf(std::string_view message, int field) {
  Fields fields(message);
  fields.Seek(field);
  return fields.bytes;
}

uint64_t BitsOr(std::string_view message, int field, uint64_t absent) {
  Fields fields(message);
  return fields.Seek(field) ? fields.bits : absent;
}

bool IsWhole(std::string_view message) {
  Fields fields(message);
  while (fields.Next()) continue;
  return !fields.is_damaged();
}

}  // namespace

Result<FlexAttributes> FlexAttributes::Read(const Node& node) {
  FlexAttributes attributes;
  if (node.custom_options.empty()) return attributes;
  FLATRUN_TRY_ASSIGN(const OptionValue root, OptionValue::Root(node.custom_options));
  attributes.node_def_ = root.At(1).AsText();
  bool is_whole = root.size() >= 2 && IsWhole(attributes.node_def_);
  for (Fields fields(attributes.node_def_); is_whole && fields.Seek(kNodeAttribute);) {
    is_whole = IsWhole(fields.bytes) && IsWhole(BytesOf(fields.bytes, kEntryValue));
  }
  if (!is_whole) return Invalid("its options hold no valid NodeDef");
  return attributes;
}

std::string_view FlexAttributes::Find(std::string_view name) const {
  for (Fields fields(node_def_); fields.Seek(kNodeAttribute);) {
    if (BytesOf(fields.bytes, kEntryKey) == name) return BytesOf(fields.bytes, kEntryValue);
  }
  return {};
}

int64_t FlexAttributes::Int(std::string_view name, int64_t absent) const {
  return static_cast<int64_t>(BitsOr(Find(name), kInt, absent));
}

bool FlexAttributes::Bool(std::string_view name, bool absent) const {
  return BitsOr(Find(name), kBool, absent ? 1 : 0) != 0;
}

float FlexAttributes::Float(std::string_view name, float absent) const {
  const uint64_t bits = BitsOr(Find(name), kFloat, std::bit_cast<uint32_t>(absent));
  return std::bit_cast<float>(static_cast<uint32_t>(bits));
}

std::string_view FlexAttributes::Text(std::string_view name, std::string_view absent) const {
  return Has(name) ? BytesOf(Find(name), kText) : absent;
}

Result<Type> FlexAttributes::ElementType(std::string_view name) const {
  using enum Type;
  static constexpr auto kDataTypes = std::to_array<std::pair<uint8_t, Type>>({{1, kFloat32},
                                                                              {2, kFloat64},
                                                                              {3, kInt32},
                                                                              {4, kUInt8},
                                                                              {5, kInt16},
                                                                              {6, kInt8},
                                                                              {7, kString},
                                                                              {8, kComplex64},
                                                                              {9, kInt64},
                                                                              {10, Type::kBool},
                                                                              {14, kBFloat16},
                                                                              {17, kUInt16},
                                                                              {18, kComplex128},
                                                                              {19, kFloat16},
                                                                              {21, kVariant},
                                                                              {22, kUInt32},
                                                                              {23, kUInt64}});
  const uint64_t wanted = BitsOr(Find(name), kDataType, 0);
  for (const auto& [code, type] : kDataTypes) {
    if (code == wanted) return type;
  }
  return Unsupported("its attribute {} is TensorFlow's data type {}", name, wanted);
}

Result<Shape> FlexAttributes::Ints(std::string_view name) const {
  Shape values;
  // A list is packed into one field, or has a field for each value.
  for (Fields list(BytesOf(Find(name), kList)); list.Seek(kInt);) {
    Fields packed(list.bytes);
    for (bool single = list.bytes.data() == nullptr; single || !packed.at_end(); single = false) {
      const auto value = static_cast<int64_t>(single ? list.bits : packed.Varint());
      if (packed.is_damaged() || values.rank() == kMaxRank || !std::in_range<int32_t>(value)) {
        return Invalid("its attribute {} is no list of up to {} int32 values", name, kMaxRank);
      }
      values.Append(value);
    }
  }
  return values;
}

void FlexAttributes::ForEachFloat(std::string_view name, FunctionRef<void(float)> visit) const {
  for (Fields list(BytesOf(Find(name), kList)); list.Seek(kFloat);) {
    if (list.bytes.data() == nullptr) visit(std::bit_cast<float>(static_cast<uint32_t>(list.bits)));
    for (size_t at = 0; at + sizeof(float) <= list.bytes.size(); at += sizeof(float)) {
      float value = 0;
      std::memcpy(&value, &list.bytes[at], sizeof(float));
      visit(value);
    }
  }
}

void FlexAttributes::ForEachText(std::string_view name,
                                 FunctionRef<void(std::string_view)> visit) const {
  for (Fields list(BytesOf(Find(name), kList)); list.Seek(kText);) visit(list.bytes);
}

std::string_view FlexAttributes::node_name() const { return BytesOf(node_def_, kNodeName); }

}  // namespace flatrun
