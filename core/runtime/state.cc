#include "core/runtime/state.h"

#include <utility>

namespace flatrun {

int State::ResourceId(std::string_view key) {
  if (const auto known = ids_.find(key); known != ids_.end()) return known->second;
  const int id = static_cast<int>(resources_.size());
  resources_.emplace_back();
  ids_.emplace(key, id);
  return id;
}

Result<Object*> State::Find(int id) const {
  if (static_cast<size_t>(id) >= resources_.size()) {
    return Invalid("resource {} does not exist", id);
  }
  return resources_[id].value.get();
}

void State::Set(int id, std::shared_ptr<Object> value) {
  Resource& resource = resources_[id];
  if (resource.value == nullptr) resource.created_in_run = run_number_;
  WillOverwrite(id);
  resource.value = std::move(value);
}

void State::WillOverwrite(int id) {
  has_overwritten_resources_ |= resources_[id].created_in_run != run_number_;
}

void State::BeginRun() {
  ++run_number_;
  has_overwritten_ = has_overwritten_resources_ = false;
}

void State::AbandonRun(bool resources_carry_over) {
  is_lost_ |= has_overwritten_ || (has_overwritten_resources_ && resources_carry_over);
  for (Resource& resource : resources_) {
    if (resource.created_in_run == run_number_) resource.value = nullptr;
  }
}

void State::Reset() {
  for (Resource& resource : resources_) resource.value = nullptr;
  is_lost_ = has_overwritten_ = has_overwritten_resources_ = false;
}

}  // namespace flatrun
