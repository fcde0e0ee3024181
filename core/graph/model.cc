#include "core/graph/model.h"

#include <algorithm>
#include <utility>

namespace flatrun {

Bytes Model::Keep(Buffer buffer, size_t size) {
  return {kept_.emplace_back(std::move(buffer)).data(), size};
}

Result<Bytes> Model::KeepCopy(Bytes bytes) {
  Buffer copy;
  FLATRUN_TRY(copy.Reserve(allocator_, bytes.size()));
  std::ranges::copy(bytes, copy.data());
  return Keep(std::move(copy), bytes.size());
}

size_t Model::kept_bytes() const {
  size_t total = 0;
  for (const Buffer& buffer : kept_) total += buffer.size();
  return total;
}

}  // namespace flatrun
