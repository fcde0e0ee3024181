#pragma once

#include <cstdint>

#include "core/base/status.h"

namespace flatrun {

// Containers and small objects come from `new`, which cannot report a failure. So work that makes
// many of them first has the host set aside as much heap as they may take, until its Headroom ends.
class Headroom {
 public:
  // Sets aside `bytes` and a little more where only `new` can reach them, or fails.
  using Keeper = Status (*)(uint64_t bytes);
  // Null where the heap does not fill before the system does.
  static Keeper keeper;

  Headroom() = default;
  Headroom(const Headroom&) = delete;
  ~Headroom();

  // In place of what this one has reserved before.
  Status Reserve(uint64_t bytes);
  // Fails if `new` has drawn on what was set aside, and that cannot be made good. Every Buffer
  // checks this first, and so must whatever else makes small objects without a bound.
  static Status Check();

 private:
  uint64_t bytes_ = 0;
};

}  // namespace flatrun
