#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>

#include "core/base/half.h"

namespace flatrun {

// Numbered as in the file.
enum class Type : uint8_t {
  kFloat32,
  kFloat16,
  kInt32,
  kUInt8,
  kInt64,
  kString,
  kBool,
  kInt16,
  kComplex64,
  kInt8,
  kFloat64,
  kComplex128,
  kUInt64,
  kResource,  // An int32 that names a Resource of the interpreter.
  kVariant,   // No bytes: the value is Tensor::object.
  kUInt32,
  kUInt16,
  kInt4,
  kBFloat16,
  kInt2,
  kUInt4,
  kFloat8E4M3FN,
  kFloat8E5M2,
};
constexpr int kTypeCount = static_cast<int>(Type::kFloat8E5M2) + 1;

const char* NameOf(Type type);
void AppendTo(std::string& out, Type type);
// 0 for strings and variants.
int BitsOf(Type type);
// Of so many elements. Those narrower than a byte are packed.
uint64_t ByteSize(Type type, int count);

class TypeSet {
 public:
  constexpr TypeSet() = default;
  constexpr TypeSet(Type type) : bits_(1U << static_cast<int>(type)) {}
  constexpr TypeSet(std::initializer_list<TypeSet> sets) {
    for (const TypeSet set : sets) bits_ |= set.bits_;
  }

  constexpr bool Has(Type type) const { return (bits_ >> static_cast<int>(type) & 1) != 0; }

 private:
  uint32_t bits_ = 0;
};

void AppendTo(std::string& out, TypeSet types);

constexpr TypeSet kIndexTypes = {Type::kInt16, Type::kInt32, Type::kInt64};
constexpr TypeSet kEightBitTypes = {Type::kInt8, Type::kUInt8};
constexpr TypeSet kQuantizedTypes = {kEightBitTypes, Type::kInt16};
constexpr TypeSet kIntegerTypes = {kEightBitTypes, kIndexTypes, Type::kUInt16, Type::kUInt32,
                                   Type::kUInt64};
constexpr TypeSet kFloatTypes = {Type::kFloat32, Type::kFloat16, Type::kBFloat16, Type::kFloat64};
constexpr TypeSet kComplexTypes = {Type::kComplex64, Type::kComplex128};
constexpr TypeSet kSubByteTypes = {Type::kInt4, Type::kUInt4, Type::kInt2};
constexpr TypeSet kByteSizedTypes = {kIntegerTypes, kFloatTypes,         kComplexTypes,
                                     Type::kBool,   Type::kFloat8E4M3FN, Type::kFloat8E5M2};
constexpr TypeSet kValueTypes = {kByteSizedTypes, kSubByteTypes, Type::kString};
constexpr TypeSet kAllTypes = {kValueTypes, Type::kResource, Type::kVariant};

template <typename T>
consteval Type TypeOf() {
  if (std::is_same_v<T, float>) return Type::kFloat32;
  if (std::is_same_v<T, double>) return Type::kFloat64;
  if (std::is_same_v<T, Float16>) return Type::kFloat16;
  if (std::is_same_v<T, BFloat16>) return Type::kBFloat16;
  if (std::is_same_v<T, bool>) return Type::kBool;
  // std::complex, recognised by its size so that this header need not include <complex>.
  if (!std::is_integral_v<T>) return sizeof(T) == 8 ? Type::kComplex64 : Type::kComplex128;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? Type::kInt8 : Type::kUInt8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? Type::kInt16 : Type::kUInt16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? Type::kInt32 : Type::kUInt32;
  return std::is_signed_v<T> ? Type::kInt64 : Type::kUInt64;
}

}  // namespace flatrun
