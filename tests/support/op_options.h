#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/literal.h"

namespace flatrun::test {

// The lists of a Flex attribute that hold no integers.
using Reals = std::vector<float>;
using Texts = std::vector<std::string>;

// A number, a bool, an element type, a list of integers or reals, or text: an enum's name too.
struct FieldValue {
  enum class Kind : uint8_t { kInteger, kReal, kBool, kType, kText, kList };

  FieldValue() = default;
  template <std::integral T>
  FieldValue(T value)
      : kind(std::same_as<T, bool> ? Kind::kBool : Kind::kInteger), integer(value), real(value) {}
  FieldValue(double value) : kind(Kind::kReal), real(value) {}
  FieldValue(Type type) : kind(Kind::kType), integer(static_cast<int>(type)) {}
  FieldValue(const char* value) : kind(Kind::kText), text(value) {}
  FieldValue(std::string value) : kind(Kind::kText), text(std::move(value)) {}
  FieldValue(std::initializer_list<double> values) : list(values) {}
  template <typename T>
  FieldValue(const std::vector<T>& values)
      : list(values.begin(), values.end()), holds_reals(std::same_as<T, float>) {}
  FieldValue(const Texts& values) : texts(values) {}

  Kind kind = Kind::kList;
  int64_t integer = 0;
  double real = 0;
  std::string text;
  Numbers list;
  bool holds_reals = false;
  Texts texts;
};

struct OptionField {
  std::string name;
  FieldValue value;
};
using OptionFields = std::vector<OptionField>;

// A table of schema/options.fbs, {"Pool2DOptions", {{"padding", "VALID"}, {"stride_w", 2}}}; or
// custom options, from the functions below; or {} for none.
struct OpOptions {
  std::string table;
  OptionFields fields;
  std::vector<uint8_t> custom;
};

OpOptions CustomBytes(std::vector<uint8_t> bytes);
// A raw struct, as MediaPipe's older operators take.
OpOptions CustomInts(const Ints& words);
// A FlexBuffers map. Lists hold integers.
OpOptions CustomMap(const OptionFields& fields);
// The NodeDef of a Flex operator; `op` is TensorFlow's name for it.
OpOptions FlexAttributes(const std::string& op, const OptionFields& attributes = {});

}  // namespace flatrun::test
