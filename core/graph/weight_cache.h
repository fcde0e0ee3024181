#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>

#include "core/base/allocator.h"

namespace flatrun {

// What is computed from a model's constants, once for all of its interpreters: folded tensors and
// packed weights. An entry never changes, and lives as long as the model.
class WeightCache {
 public:
  // A subgraph, one of its tensors, and what was made of it: 0 for the tensor's own values, else a
  // number of the delegate's choosing.
  using Key = std::array<int64_t, 3>;

  const std::byte* Find(const Key& key) const;
  // If another thread was first, its entry is the one that stays.
  const std::byte* Insert(const Key& key, Buffer bytes);
  size_t bytes() const;

 private:
  mutable std::mutex mutex_;
  std::map<Key, Buffer> entries_;
  size_t bytes_ = 0;
};

}  // namespace flatrun
