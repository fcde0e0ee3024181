// The thread pool's exports, and the part of Emscripten's pthreads that its JavaScript would
// supply.
#include <pthread.h>

#include "binding/host.h"
#include "core/base/allocator.h"

// Its workers end when JavaScript terminates them.
const std::shared_ptr<flatrun::ThreadPool>& flatrun::SharedPool() {
  [[clang::no_destroy]] static const auto pool = std::make_shared<ThreadPool>();
  return pool;
}

namespace flatrun::wasm {

constexpr int kThreadStackBytes = 128 << 10;

struct ThreadStart {
  pthread_t thread;
  void* (*routine)(void*);
  void* argument;
};

// Hands a waiting worker its stack, and what to pass to `thread_main`.
FLATRUN_IMPORT(spawn) void HostSpawn(void* stack_top, ThreadStart* start);

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): Emscripten's names.
extern "C" {

void _emscripten_thread_init(pthread_t thread, int is_main, int is_runtime, int can_block,
                             int default_stack_bytes, int profile);
void* _emscripten_tls_init();

// The main thread never blocks, as a page's may not.
void _emscripten_init_main_thread_js(pthread_t thread) {
  _emscripten_thread_init(thread, 1, 1, 0, kThreadStackBytes, 0);
}

int __pthread_create_js(pthread_t thread, const pthread_attr_t* /*attributes*/,
                        void* (*routine)(void*), void* argument) {
  pthread_attr_t actual;
  void* stack = nullptr;
  size_t stack_bytes = 0;
  pthread_getattr_np(thread, &actual);
  pthread_attr_getstack(&actual, &stack, &stack_bytes);
  HostSpawn(static_cast<std::byte*>(stack) + stack_bytes,
            new ThreadStart{thread, routine, argument});
  return 0;
}

// No thread asks another to make a call for it.
void _emscripten_thread_mailbox_await(pthread_t /*thread*/) {}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

FLATRUN_EXPORT(pool_grow) Status PoolGrow(int threads) {
  while (SharedPool()->threads() < threads) {
    // Emscripten's pthread_create does not check that it got a stack.
    Allocator allocator;
    FLATRUN_TRY(Buffer().Reserve(allocator, uint64_t{2} * kThreadStackBytes));
    FLATRUN_TRY(SharedPool()->Grow(SharedPool()->threads() + 1));
  }
  return Ok();
}

FLATRUN_EXPORT(pool_stop) void PoolStop() { SharedPool()->Stop(); }

FLATRUN_EXPORT(thread_main) void ThreadMain(const ThreadStart* start) {
  _emscripten_thread_init(start->thread, 0, 0, 1, 0, 0);
  _emscripten_tls_init();
  start->routine(start->argument);
}

FLATRUN_EXPORT(thread_trapped) void ThreadTrapped() { SharedPool()->ReportTrap(); }

}  // namespace flatrun::wasm
