#pragma once

// Our schema as data, so that tests can name tables and fields in text.

#include <flatbuffers/reflection_generated.h>

#include <cstdint>
#include <string>
#include <vector>

#include "schema/model_bfbs_generated.h"

namespace flatrun::test {

inline const reflection::Schema& Schema() {
  // A copy, because the embedded bytes have no alignment.
  static const std::vector<uint8_t> bytes(schema::ModelBinarySchema().begin(),
                                          schema::ModelBinarySchema().end());
  return *reflection::GetSchema(bytes.data());
}

inline const reflection::Enum& EnumNamed(const std::string& name) {
  return *Schema().enums()->LookupByKey(("flatrun.schema." + name).c_str());
}

// Null if there is none.
inline const reflection::Object* TableNamed(const std::string& name) {
  return Schema().objects()->LookupByKey(("flatrun.schema." + name).c_str());
}

// Calls `use` with a value of the C++ type that is as wide as `type`.
template <typename Use>
auto WithScalarType(reflection::BaseType type, Use use) {
  if (type == reflection::Float) return use(float{});
  if (type == reflection::Long) return use(int64_t{});
  if (type == reflection::Int || type == reflection::UInt) return use(int32_t{});
  return use(int8_t{});
}

}  // namespace flatrun::test
