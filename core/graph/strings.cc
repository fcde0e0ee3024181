#include "core/graph/strings.h"

#include <cstdint>
#include <utility>

namespace flatrun {

Status CheckStrings(Bytes bytes, int count) {
  if (count == 0) return Ok();
  const auto* words = reinterpret_cast<const int32_t*>(bytes.data());
  int64_t start = (int64_t{count} + 2) * 4;
  if (std::cmp_less(bytes.size(), start) || words[0] != count) {
    return Invalid("its bytes do not hold {} strings", count);
  }
  for (int i = 0; i <= count; ++i) {
    if (words[i + 1] < start || std::cmp_greater(words[i + 1], bytes.size())) {
      return Invalid("the offset of string {} is out of order or past the end", i);
    }
    start = words[i + 1];
  }
  return Ok();
}

std::string_view StringAt(const std::byte* strings, int index) {
  const int32_t* offsets = reinterpret_cast<const int32_t*>(strings) + 1;
  return {reinterpret_cast<const char*>(strings) + offsets[index],
          static_cast<size_t>(offsets[index + 1] - offsets[index])};
}

}  // namespace flatrun
