#include "core/graph/type.h"

#include <array>

namespace flatrun {
namespace {

struct TypeFacts {
  const char* name;
  int bits;
};

constexpr std::array<TypeFacts, kTypeCount> kTypes = {{
    {"float32", 32}, {"float16", 16},      {"int32", 32},      {"uint8", 8},      {"int64", 64},
    {"string", 0},   {"bool", 8},          {"int16", 16},      {"complex64", 64}, {"int8", 8},
    {"float64", 64}, {"complex128", 128},  {"uint64", 64},     {"resource", 32},  {"variant", 0},
    {"uint32", 32},  {"uint16", 16},       {"int4", 4},        {"bfloat16", 16},  {"int2", 2},
    {"uint4", 4},    {"float8_e4m3fn", 8}, {"float8_e5m2", 8},
}};

}  // namespace

const char* NameOf(Type type) { return kTypes[static_cast<int>(type)].name; }

int BitsOf(Type type) { return kTypes[static_cast<int>(type)].bits; }

uint64_t ByteSize(Type type, int count) { return (uint64_t{1} * count * BitsOf(type) + 7) / 8; }

void AppendTo(std::string& out, Type type) { out += NameOf(type); }

void AppendTo(std::string& out, TypeSet types) {
  const char* separator = "";
  for (int i = 0; i < kTypeCount; ++i) {
    if (!types.Has(static_cast<Type>(i))) continue;
    out.append(separator).append(kTypes[i].name);
    separator = ", ";
  }
}

}  // namespace flatrun
