#include "core/graph/weight_cache.h"

#include <utility>

namespace flatrun {

const std::byte* WeightCache::Find(const Key& key) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(key);
  return entry == entries_.end() ? nullptr : entry->second.data();
}

const std::byte* WeightCache::Insert(const Key& key, Buffer bytes) {
  const std::scoped_lock lock(mutex_);
  Buffer& entry = entries_[key];
  if (entry.data() == nullptr) {
    bytes_ += bytes.size();
    entry = std::move(bytes);
  }
  return entry.data();
}

size_t WeightCache::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

}  // namespace flatrun
