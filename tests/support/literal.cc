#include "tests/support/literal.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/graph/shape.h"
#include "core/graph/strings.h"

namespace flatrun::test {
namespace {

// Calls `use` with a value of the C++ type that holds one element, or half of a complex one.
template <typename Use>
void WithStorageType(Type type, Use use) {
  if (type == Type::kFloat32 || type == Type::kComplex64) return use(float{});
  if (type == Type::kFloat64 || type == Type::kComplex128) return use(double{});
  if (type == Type::kFloat16) return use(Float16{});
  if (type == Type::kBFloat16) return use(BFloat16{});
  if (type == Type::kInt8) return use(int8_t{});
  if (type == Type::kInt16) return use(int16_t{});
  if (type == Type::kUInt16) return use(uint16_t{});
  if (type == Type::kInt32 || type == Type::kResource) return use(int32_t{});
  if (type == Type::kUInt32) return use(uint32_t{});
  if (type == Type::kInt64) return use(int64_t{});
  if (type == Type::kUInt64) return use(uint64_t{});
  use(uint8_t{});
}

template <typename T>
void Append(std::vector<std::byte>& bytes, const T* values, size_t count) {
  const auto* first = reinterpret_cast<const std::byte*>(values);
  bytes.insert(bytes.end(), first, first + count * sizeof(T));
}

template <typename T>
Literal OfWideIntegers(Ints dims, const std::vector<T>& values) {
  Literal literal = Of(TypeOf<T>(), std::move(dims));
  if (!values.empty()) literal.bytes.clear();
  Append(literal.bytes, values.data(), values.size());
  return literal;
}

double DefaultTolerance(Type type) {
  if (type == Type::kFloat32 || type == Type::kComplex64) return 1e-5;
  if (type == Type::kFloat64 || type == Type::kComplex128) return 1e-12;
  if (type == Type::kFloat16) return 1e-3;
  return type == Type::kBFloat16 ? 8e-3 : 0;
}

std::string StringDifference(const Literal& got, const Literal& want) {
  for (int i = 0; i < Count(want.dims); ++i) {
    const auto a = StringAt(got.bytes.data(), i), b = StringAt(want.bytes.data(), i);
    if (a != b) return Format("string {} is \"{}\", not \"{}\"", i, a, b);
  }
  return "";
}

template <typename Change>
Literal Changed(Literal literal, Change change) {
  change(literal);
  return literal;
}

}  // namespace

Literal Literal::Constant() const {
  return Changed(*this, [](Literal& copy) { copy.role = Role::kConstant; });
}

Literal Literal::Variable() const {
  return Changed(*this, [](Literal& copy) { copy.role = Role::kVariable; });
}

Literal Literal::Named(std::string text) const {
  return Changed(*this, [&](Literal& copy) { copy.name = std::move(text); });
}

Literal Literal::Dynamic(Ints signature) const {
  return Changed(*this, [&](Literal& copy) { copy.shape_signature = std::move(signature); });
}

Literal Literal::Quantized(float scale, int64_t zero_point) const {
  return PerChannel({scale}, 0, {zero_point});
}

Literal Literal::PerChannel(std::vector<float> channel_scales, int channel_axis,
                            std::vector<int64_t> channel_zero_points) const {
  Literal copy = *this;
  channel_zero_points.resize(channel_scales.size());
  copy.scales = std::move(channel_scales);
  copy.zero_points = std::move(channel_zero_points);
  copy.axis = channel_axis;
  return copy;
}

Literal Literal::Blockwise(int size, std::vector<Literal> tensors, Ints axes) const {
  Literal copy = *this;
  copy.block_size = size;
  copy.scale_tensors = std::move(tensors);
  copy.block_axes = std::move(axes);
  return copy;
}

Literal Literal::InBlocks(Ints shape, std::vector<Literal> tensors) const {
  Literal copy = Blockwise(0, std::move(tensors));
  copy.block_shape = std::move(shape);
  return copy;
}

Literal Literal::Sparse(Ints order, Ints blocks, std::vector<SparseLevel> levels) const {
  Literal copy = Constant();
  copy.traversal_order = std::move(order);
  copy.block_map = std::move(blocks);
  copy.sparse_levels = std::move(levels);
  return copy;
}

Literal Literal::Within(double absolute, double relative) const {
  Literal copy = *this;
  copy.absolute_tolerance = absolute;
  copy.relative_tolerance = relative;
  return copy;
}

Numbers Literal::values() const {
  Numbers numbers;
  if (kSubByteTypes.Has(type)) {
    const int bits = BitsOf(type);
    for (int i = 0; i < Count(dims); ++i) {
      const int raw =
          static_cast<int>(bytes.at(i * bits / 8)) >> (i * bits % 8) & ((1 << bits) - 1);
      const bool is_negative = type != Type::kUInt4 && raw >= 1 << (bits - 1);
      numbers.push_back(is_negative ? raw - (1 << bits) : raw);
    }
    return numbers;
  }
  WithStorageType(type, [&]<typename T>(T element) {
    using Wide = std::conditional_t<std::is_class_v<T>, float, double>;
    for (size_t at = 0; at < bytes.size(); at += sizeof(T)) {
      std::memcpy(&element, &bytes[at], sizeof(T));
      numbers.push_back(static_cast<Wide>(element));
    }
  });
  return numbers;
}

Literal Of(Type type, Ints dims, const Numbers& values) {
  Literal literal{type, std::move(dims)};
  literal.absolute_tolerance = literal.relative_tolerance = DefaultTolerance(type);
  const size_t bits = BitsOf(type);
  if (values.empty()) {
    literal.bytes.resize((Count(literal.dims) * bits + 7) / 8);
  } else if (kSubByteTypes.Has(type)) {
    literal.bytes.resize((values.size() * bits + 7) / 8);
    for (size_t i = 0; i < values.size(); ++i) {
      const int raw = static_cast<int>(values[i]) & ((1 << bits) - 1);
      literal.bytes[i * bits / 8] |= static_cast<std::byte>(raw << (i * bits % 8));
    }
  } else {
    WithStorageType(type, [&]<typename T>(T) {
      const std::vector<T> elements(values.begin(), values.end());
      Append(literal.bytes, elements.data(), elements.size());
    });
  }
  return literal;
}

Literal F16(Ints dims, const Numbers& values) {
  return Of(Type::kFloat16, std::move(dims), values);
}
Literal F32(Ints dims, const Numbers& values) {
  return Of(Type::kFloat32, std::move(dims), values);
}
Literal F64(Ints dims, const Numbers& values) {
  return Of(Type::kFloat64, std::move(dims), values);
}
Literal C64(Ints dims, const Numbers& parts) {
  return Of(Type::kComplex64, std::move(dims), parts);
}
Literal Bool(Ints dims, const Numbers& values) { return Of(Type::kBool, std::move(dims), values); }
Literal I4(Ints dims, const Numbers& values) { return Of(Type::kInt4, std::move(dims), values); }
Literal I8(Ints dims, const Numbers& values) { return Of(Type::kInt8, std::move(dims), values); }
Literal U8(Ints dims, const Numbers& values) { return Of(Type::kUInt8, std::move(dims), values); }
Literal I16(Ints dims, const Numbers& values) { return Of(Type::kInt16, std::move(dims), values); }
Literal I32(Ints dims, const Numbers& values) { return Of(Type::kInt32, std::move(dims), values); }
Literal U32(Ints dims, const Numbers& values) { return Of(Type::kUInt32, std::move(dims), values); }

Literal I64(Ints dims, const std::vector<int64_t>& values) {
  return OfWideIntegers(std::move(dims), values);
}

Literal U64(Ints dims, const std::vector<uint64_t>& values) {
  return OfWideIntegers(std::move(dims), values);
}

Literal Strings(Ints dims, const std::vector<std::string>& values) {
  Literal literal{Type::kString, std::move(dims)};
  const int count = static_cast<int>(values.size());
  Ints header = {count, (count + 2) * 4};
  for (const std::string& text : values) header.push_back(header.back() + text.size());
  Append(literal.bytes, header.data(), header.size());
  for (const std::string& text : values) Append(literal.bytes, text.data(), text.size());
  return literal;
}

Literal Absent() { return {.role = Literal::Role::kAbsent}; }

Numbers Iota(int count, double first, double step) {
  Numbers numbers(count);
  for (int i = 0; i < count; ++i) numbers[i] = first + i * step;
  return numbers;
}

std::string Difference(const Literal& got, const Literal& want) {
  if (got.type != want.type || got.dims != want.dims) {
    return Format("it is {}{}, not {}{}", got.type, Dims(got.dims), want.type, Dims(want.dims));
  }
  if (got.type == Type::kString) return StringDifference(got, want);
  const Numbers a = got.values(), b = want.values();
  if (a.size() != b.size()) return Format("it has {} values, not {}", a.size(), b.size());
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    const double allowed = want.absolute_tolerance + want.relative_tolerance * std::abs(b[i]);
    if (std::isfinite(b[i]) && std::abs(a[i] - b[i]) <= allowed) continue;
    return Format("value {} is {}, not {}", i, a[i], b[i]);
  }
  const bool is_wide = got.type == Type::kInt64 || got.type == Type::kUInt64;
  if (is_wide && want.absolute_tolerance == 0 && got.bytes != want.bytes) {
    return "a value differs in bits that a double does not hold";
  }
  return "";
}

}  // namespace flatrun::test
