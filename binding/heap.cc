// Keeps `new` from trapping when the heap is full. Memory is held back and freed only when `new`
// finds nothing else; whatever is under way then ends at its next Headroom::Check, with an error.
#include <array>
#include <cstdlib>
#include <new>
#include <utility>

#include "binding/host.h"
#include "core/base/headroom.h"
#include "core/base/limits.h"

namespace flatrun {
namespace {

// For error messages, and the few objects that are made between two checks.
constexpr uint64_t kAlwaysHeldBytes = 128 << 10;

struct Held {
  ~Held() { Release(); }

  void Release() {
    for (void*& piece : pieces) std::free(std::exchange(piece, nullptr));
    bytes = 0;
  }

  // A heap that has been full is in fragments. No list takes a quarter of a graph's bookkeeping.
  std::array<void*, 4> pieces{};
  uint64_t bytes = 0;
};

FLATRUN_PER_THREAD Held held;

bool Hold(uint64_t bytes) {
  held.Release();
  if (bytes > kMaxBufferBytes) return false;
  for (void*& piece : held.pieces) {
    piece = std::malloc(bytes / held.pieces.size());
    if (piece != nullptr) continue;
    held.Release();
    return false;
  }
  held.bytes = bytes;
  return true;
}

Status KeepHeadroom(uint64_t bytes) {
  const uint64_t wanted = kAlwaysHeldBytes + bytes, before = held.bytes;
  if (wanted == before || Hold(wanted)) return Ok();
  if (before > 0) Hold(before);
  return OverLimit("out of memory: the heap is full");
}

void OnFullHeap() {
  if (held.bytes == 0) __builtin_trap();
  held.Release();
}

[[gnu::constructor]] void InstallHeadroom() {
  Headroom::keeper = KeepHeadroom;
  std::set_new_handler(OnFullHeap);
}

}  // namespace
}  // namespace flatrun
