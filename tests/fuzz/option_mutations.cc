#include "tests/fuzz/option_mutations.h"

#include <algorithm>
#include <bit>
#include <cstring>

// Else reading text as a number needs a part of FlatBuffers that is not in its headers.
#define FLATBUFFERS_LOCALE_INDEPENDENT 0
#include "flatbuffers/flexbuffers.h"
#include "tests/fuzz/tensor_mutations.h"
#include "tests/support/reflection.h"

namespace flatrun::test {
namespace {

using Kind = FieldValue::Kind;

void MutateValue(Dice& dice, FieldValue& value) {
  if (value.kind == Kind::kReal) {
    value = dice.Real();
  } else if (value.kind == Kind::kText) {
    value = dice.OneOf({"", "a", "b"});
  } else if (value.kind == Kind::kList) {
    // Lists hold doubles, which round the largest integers out of range.
    MutateList(dice, value.list, std::clamp<double>(dice.Integer(), -0x1p62, 0x1p62));
  } else {
    value = dice.Integer();
  }
}

FieldValue ZeroOf(reflection::BaseType type) {
  if (type == reflection::Float) return 0.0;
  if (type == reflection::String) return "";
  return type == reflection::Vector ? FieldValue() : FieldValue(0);
}

void MutateTable(Dice& dice, OpOptions& options) {
  const auto& fields = *TableNamed(options.table)->fields();
  if (fields.empty()) return;
  const reflection::Field& field = *fields.Get(dice.Below(fields.size()));
  if (field.deprecated()) return;
  auto known = std::ranges::find(options.fields, field.name()->str(), &OptionField::name);
  if (known == options.fields.end()) {
    known = options.fields.insert(known, {field.name()->str(), ZeroOf(field.type()->base_type())});
  }
  MutateValue(dice, known->value);
}

// Empty unless the bytes are a FlexBuffers map.
OptionFields FieldsOf(std::vector<uint8_t> bytes) {
  if (bytes.size() < 3 || !flexbuffers::VerifyBuffer(bytes.data(), bytes.size())) return {};
  bytes.push_back(0);  // The verifier passes a key that has no end.
  const flexbuffers::Map map = flexbuffers::GetRoot(bytes.data(), bytes.size() - 1).AsMap();
  OptionFields fields;
  for (size_t i = 0; i < map.size(); ++i) {
    const flexbuffers::Reference item = map.Values()[i];
    FieldValue value;
    if (item.IsInt() || item.IsBool()) value = item.AsInt64();
    if (item.IsFloat()) value = item.AsDouble();
    if (item.IsString()) value = item.AsString().str();
    const flexbuffers::TypedVector list = item.AsTypedVector();
    for (size_t j = 0; j < list.size(); ++j) value.list.push_back(list[j].AsInt32());
    fields.push_back({map.Keys()[i].AsKey(), value});
  }
  return fields;
}

void MutateBytes(Dice& dice, std::vector<uint8_t>& bytes) {
  if (bytes.size() < 4 || dice.OneIn(2)) {
    return MutateList(dice, bytes, static_cast<uint8_t>(dice.Integer()));
  }
  const auto word = static_cast<int32_t>(dice.Integer());
  std::memcpy(&bytes[dice.Below(bytes.size() / 4) * 4], &word, 4);
}

}  // namespace

void MutateOptions(Dice& dice, OpOptions& options) {
  if (!options.table.empty()) return MutateTable(dice, options);
  if (options.custom.empty()) return;
  OptionFields fields = FieldsOf(options.custom);
  if (fields.empty() || dice.OneIn(8)) return MutateBytes(dice, options.custom);
  MutateValue(dice, dice.Member(fields).value);
  if (dice.OneIn(8)) fields.erase(fields.begin() + dice.Below(fields.size()));
  options = CustomMap(fields);
}

}  // namespace flatrun::test
