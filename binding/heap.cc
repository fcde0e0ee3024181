// Keeps `new` from trapping when the heap is full. Room that a check has found stays free for
// `new`, since every other allocation is a Buffer, which checks again.
#include <array>
#include <cstdlib>
#include <memory>
#include <new>

#include "binding/host.h"
#include "core/base/headroom.h"
#include "core/base/limits.h"

namespace flatrun {
namespace {

// For error messages, and the few objects that are made outside any Headroom. It is freed only when
// `new` finds nothing else.
constexpr size_t kLastResortBytes = 128 << 10;
struct Freer {
  void operator()(void* block) const { std::free(block); }
};
FLATRUN_PER_THREAD std::unique_ptr<void, Freer> last_resort;

// The room is not held, since objects would then go above it, and leave a hole.
bool HasRoom(uint64_t bytes) {
  if (bytes == 0) return true;
  if (bytes > kMaxBufferBytes) return false;
  // A heap that has been full is in fragments. No list takes a quarter of a graph's bookkeeping.
  // The pointers are volatile, or the compiler would drop allocations that nothing uses.
  std::array<void* volatile, 4> pieces{};
  bool has_room = true;
  for (void* volatile& piece : pieces) {
    piece = std::malloc(bytes / pieces.size());
    has_room &= piece != nullptr;
  }
  for (void* piece : pieces) std::free(piece);
  return has_room;
}

Status KeepHeadroom(uint64_t bytes) {
  if (last_resort == nullptr) last_resort.reset(std::malloc(kLastResortBytes));
  if (last_resort != nullptr && HasRoom(bytes)) return Ok();
  return OverLimit("out of memory: the heap is full");
}

void OnFullHeap() {
  if (last_resort == nullptr) __builtin_trap();
  last_resort.reset();
}

[[gnu::constructor]] void InstallHeadroom() {
  Headroom::keeper = KeepHeadroom;
  std::set_new_handler(OnFullHeap);
}

}  // namespace
}  // namespace flatrun
