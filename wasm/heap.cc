// Keeps `new` from trapping when the heap is full. A block is held back and freed only when `new`
// finds nothing else; whatever is under way then ends at its next Headroom::Check, with an error.
#include <cstdlib>
#include <new>
#include <utility>

#include "core/base/headroom.h"
#include "core/base/limits.h"

namespace flatrun::wasm {
namespace {

// For error messages, and the few objects that are made between two checks.
constexpr uint64_t kAlwaysHeldBytes = 128 << 10;

void* held = nullptr;
uint64_t held_bytes = 0;

bool Hold(uint64_t bytes) {
  std::free(held);
  held = bytes <= kMaxBufferBytes ? std::malloc(bytes) : nullptr;
  held_bytes = held == nullptr ? 0 : bytes;
  return held != nullptr;
}

Status KeepHeadroom(uint64_t bytes) {
  const uint64_t wanted = kAlwaysHeldBytes + bytes, before = held_bytes;
  if (wanted == before || Hold(wanted)) return Ok();
  if (before > 0) Hold(before);
  return OverLimit("out of memory: the heap is full");
}

void ReleaseHeadroom() {
  if (held == nullptr) __builtin_trap();
  std::free(std::exchange(held, nullptr));
  held_bytes = 0;
}

[[gnu::constructor]] void InstallHeadroom() {
  Headroom::keeper = KeepHeadroom;
  std::set_new_handler(ReleaseHeadroom);
}

}  // namespace
}  // namespace flatrun::wasm
