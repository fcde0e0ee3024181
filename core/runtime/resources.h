#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/runtime/tensor.h"

namespace flatrun {

// The resource variables and hash tables that an interpreter's subgraphs share.
class Resources {
 public:
  int Id(std::string_view key) {
    if (const auto known = ids_.find(key); known != ids_.end()) return known->second;
    const int id = static_cast<int>(slots_.size());
    slots_.emplace_back();
    ids_.emplace(key, id);
    return id;
  }

  // Valid until the next call of Id.
  Result<std::unique_ptr<Object>*> Slot(int id) {
    if (static_cast<size_t>(id) >= slots_.size()) return Invalid("resource {} does not exist", id);
    return &slots_[id];
  }

  // Numbers stay, since prepared kernels hold them.
  void Reset() {
    for (std::unique_ptr<Object>& slot : slots_) slot.reset();
  }

 private:
  std::map<std::string, int, std::less<>> ids_;
  std::vector<std::unique_ptr<Object>> slots_;
};

}  // namespace flatrun
