#include "core/graph/weight_store.h"

#include <utility>

namespace flatrun {

WeightStore::Entry WeightStore::Find(const Key& key) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(key);
  return entry == entries_.end() ? nullptr : entry->second.entry.lock();
}

WeightStore::Entry WeightStore::Insert(const Key& key, Buffer bytes) {
  const std::scoped_lock lock(mutex_);
  std::weak_ptr<const Buffer>& known = entries_[key].entry;
  Entry entry = known.lock();
  if (entry == nullptr) known = entry = std::make_shared<const Buffer>(std::move(bytes));
  return entry;
}

void WeightStore::Keep(const Key& key) {
  const std::scoped_lock lock(mutex_);
  Slot& slot = entries_[key];
  slot.kept = slot.entry.lock();
}

void WeightStore::AllowOverwriting(Bytes constant) { writable_[constant.data()] = nullptr; }

WeightStore::Use WeightStore::UseOf(Bytes constant) const {
  const auto found = writable_.find(constant.data());
  if (constant.empty() || found == writable_.end()) return Use::kReadOnly;
  return found->second ? Use::kOverwritten : Use::kUnclaimed;
}

void WeightStore::MakeReadOnly(Bytes constant) { writable_.erase(constant.data()); }

void WeightStore::Overwrite(Bytes constant, Restorer restore) {
  writable_[constant.data()] = std::move(restore);
}

void WeightStore::Restore(Bytes constant, size_t first, size_t count, std::byte* out) const {
  writable_.find(constant.data())->second(first, count, out);
}

}  // namespace flatrun
