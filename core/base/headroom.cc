#include "core/base/headroom.h"

#include <utility>

namespace flatrun {
namespace {

thread_local uint64_t reserved_bytes = 0;

}  // namespace

Headroom::Keeper Headroom::keeper = nullptr;

Headroom::~Headroom() { reserved_bytes -= bytes_; }

Status Headroom::Reserve(uint64_t bytes) {
  reserved_bytes += bytes - std::exchange(bytes_, bytes);
  return Check();
}

Status Headroom::Check() { return keeper == nullptr ? Ok() : keeper(reserved_bytes); }

}  // namespace flatrun
