#pragma once

#include <cstdint>
#include <span>

#include "core/graph/graph.h"
#include "schema/options_generated.h"

namespace flatrun {

using Op = schema::BuiltinOperator;

template <typename Table>
constexpr int OptionsTag() {
  constexpr int kFirst = schema::BuiltinOptionsTraits<Table>::enum_value;
  constexpr int kSecond = schema::BuiltinOptions2Traits<Table>::enum_value;
  static_assert(kFirst != 0 || kSecond != 0, "not a table of operator options");
  return kFirst != 0 ? kFirst : Options::kSecondUnion + kSecond;
}

template <typename Table>
bool Options::Holds() const {
  return tag == OptionsTag<Table>();
}

template <typename Table>
const Table& Options::As() const {
  return *static_cast<const Table*>(TableOrEmpty(OptionsTag<Table>()));
}

// A list that the file leaves out is empty. int64 lists may be aligned to only 4 bytes, so they are
// read with ReadList instead.
template <typename T>
  requires(sizeof(T) <= 4)
std::span<const T> AsSpan(const flatbuffers::Vector<T>* list) {
  return list == nullptr ? std::span<const T>() : std::span(list->data(), list->size());
}

// Refuses a list of more than kMaxRank values, or one with a value that is no int32.
Result<Shape> ReadList(const flatbuffers::Vector<int64_t>* list, const char* name);

// For graphs built in code: MakeOptions(builder, schema::CreateSoftmaxOptions(builder, 1)).
template <typename Table>
Options MakeOptions(flatbuffers::FlatBufferBuilder& builder, flatbuffers::Offset<Table> table) {
  builder.Finish(table);
  auto bytes = std::make_shared<flatbuffers::DetachedBuffer>(builder.Release());
  return {OptionsTag<Table>(), flatbuffers::GetRoot<Table>(bytes->data()), bytes};
}

}  // namespace flatrun
