#include "tests/support/options_writer.h"

#include <gtest/gtest.h>

#include <optional>

#include "tests/support/reflection.h"

namespace flatrun::test {
namespace {

using flatbuffers::FlatBufferBuilder;
using Kind = FieldValue::Kind;

std::optional<int> FindValue(const reflection::Enum& type, const std::string& name) {
  for (const reflection::EnumVal* value : *type.values()) {
    if (value->name()->str() == name) return value->value();
  }
  return std::nullopt;
}

std::optional<int> FindValue(const std::string& type, const std::string& name) {
  return FindValue(EnumNamed(type), name);
}

int64_t IntegerOf(const reflection::Field& field, const FieldValue& value) {
  if (value.kind != Kind::kText) return value.integer;
  const int index = field.type()->index();
  const auto found =
      index < 0 ? std::nullopt : FindValue(*Schema().enums()->Get(index), value.text);
  EXPECT_TRUE(found) << field.name()->str() << " has no value " << value.text;
  return found.value_or(0);
}

// The offset of a string or a list, or 0 for a scalar.
flatbuffers::uoffset_t WriteChild(FlatBufferBuilder& builder, const reflection::Type& type,
                                  const FieldValue& value) {
  if (type.base_type() == reflection::String) return builder.CreateString(value.text).o;
  EXPECT_EQ(type.base_type() == reflection::Vector, value.kind == Kind::kList);
  if (type.base_type() != reflection::Vector) return 0;
  return WithScalarType(type.element(), [&]<typename T>(T) {
    std::vector<T> items;
    for (const double item : value.list) {
      items.push_back(std::is_integral_v<T> ? static_cast<T>(static_cast<int64_t>(item))
                                            : static_cast<T>(item));
    }
    return builder.CreateVector(items).o;
  });
}

void WriteScalar(FlatBufferBuilder& builder, const reflection::Field& field,
                 const FieldValue& value) {
  WithScalarType(field.type()->base_type(), [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      EXPECT_NE(value.kind, Kind::kReal) << field.name()->str() << " is an integer";
      builder.AddElement(field.offset(), static_cast<T>(IntegerOf(field, value)));
    } else {
      builder.AddElement(field.offset(), static_cast<T>(value.real));
    }
  });
}

flatbuffers::Offset<void> WriteTable(FlatBufferBuilder& builder, const reflection::Object& table,
                                     const OptionFields& fields) {
  std::vector<std::pair<const reflection::Field*, flatbuffers::Offset<void>>> written;
  for (const auto& [name, value] : fields) {
    const reflection::Field* field = table.fields()->LookupByKey(name.c_str());
    if (field == nullptr) {
      ADD_FAILURE() << table.name()->str() << " has no field " << name;
      return {};
    }
    written.emplace_back(field, WriteChild(builder, *field->type(), value));
  }
  const flatbuffers::uoffset_t start = builder.StartTable();
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto [field, child] = written[i];
    if (child.IsNull()) {
      WriteScalar(builder, *field, fields[i].value);
    } else {
      builder.AddOffset(field->offset(), child);
    }
  }
  return builder.EndTable(start);
}

}  // namespace

WrittenOptions WriteOptions(FlatBufferBuilder& builder, const OpOptions& options) {
  if (options.table.empty()) return {};
  const auto* table = TableNamed(options.table);
  if (table == nullptr) {
    ADD_FAILURE() << "the schema has no table " << options.table;
    return {};
  }
  const flatbuffers::Offset<void> offset = WriteTable(builder, *table, options.fields);
  if (const auto tag = FindValue("BuiltinOptions", options.table)) {
    return {.first = offset, .first_tag = *tag};
  }
  return {.second = offset, .second_tag = FindValue("BuiltinOptions2", options.table).value()};
}

int OperatorCodeOf(const std::string& name) {
  return FindValue("BuiltinOperator", name).value_or(*FindValue("BuiltinOperator", "CUSTOM"));
}

}  // namespace flatrun::test
