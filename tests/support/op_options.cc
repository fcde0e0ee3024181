#include "tests/support/op_options.h"

#include <flatbuffers/flexbuffers.h>

#include <bit>

namespace flatrun::test {
namespace {

using Kind = FieldValue::Kind;

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 128; value >>= 7) bytes += static_cast<char>(value | 128);
  return bytes + static_cast<char>(value);
}

std::string VarintField(int number, int64_t value) { return Varint(number << 3) + Varint(value); }

std::string BytesField(int number, const std::string& bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()) + bytes;
}

std::string FloatField(int number, float value) {
  const auto bytes = std::bit_cast<std::array<char, 4>>(value);
  return Varint(number << 3 | 5) + std::string(bytes.begin(), bytes.end());
}

// TensorFlow's DataType for each Type up to kBFloat16.
constexpr int kDataTypes[] = {1, 19, 3, 4, 9, 7, 10, 5, 8, 6, 2, 18, 23, 20, 21, 22, 17, 29, 14};

// An AttrValue message.
std::string Attribute(const FieldValue& value) {
  if (value.kind == Kind::kText) return BytesField(2, value.text);
  if (value.kind == Kind::kInteger) return VarintField(3, value.integer);
  if (value.kind == Kind::kReal) return FloatField(4, static_cast<float>(value.real));
  if (value.kind == Kind::kBool) return VarintField(5, value.integer);
  if (value.kind == Kind::kType) return VarintField(6, kDataTypes[value.integer]);
  if (!value.texts.empty() || value.holds_reals) {
    std::string items;
    for (const std::string& text : value.texts) items += BytesField(2, text);
    for (const double item : value.list) items += FloatField(4, static_cast<float>(item));
    return BytesField(1, items);
  }
  std::string packed;
  for (const double item : value.list) packed += Varint(static_cast<int64_t>(item));
  return BytesField(1, BytesField(3, packed));
}

void AddToMap(flexbuffers::Builder& map, const char* key, const FieldValue& value) {
  if (value.kind == Kind::kText) return map.String(key, value.text);
  if (value.kind == Kind::kReal) return map.Float(key, static_cast<float>(value.real));
  if (value.kind == Kind::kBool) return map.Bool(key, value.integer != 0);
  if (value.kind != Kind::kList) return map.Int(key, value.integer);
  map.TypedVector(key, [&] {
    for (const double item : value.list) map.Int(static_cast<int64_t>(item));
  });
}

}  // namespace

OpOptions CustomBytes(std::vector<uint8_t> bytes) { return {.custom = std::move(bytes)}; }

OpOptions CustomInts(const Ints& words) {
  const auto* first = reinterpret_cast<const uint8_t*>(words.data());
  return CustomBytes({first, first + words.size() * sizeof(int32_t)});
}

OpOptions CustomMap(const OptionFields& fields) {
  flexbuffers::Builder builder;
  builder.Map([&] {
    for (const auto& [name, value] : fields) AddToMap(builder, name.c_str(), value);
  });
  builder.Finish();
  return CustomBytes(builder.GetBuffer());
}

OpOptions FlexAttributes(const std::string& op, const OptionFields& attributes) {
  std::string node_def = BytesField(1, op) + BytesField(2, op);
  for (const auto& [name, value] : attributes) {
    node_def += BytesField(5, BytesField(1, name) + BytesField(2, Attribute(value)));
  }
  flexbuffers::Builder builder;
  builder.Vector([&] {
    builder.String(op);
    builder.String(node_def);
  });
  builder.Finish();
  return CustomBytes(builder.GetBuffer());
}

}  // namespace flatrun::test
