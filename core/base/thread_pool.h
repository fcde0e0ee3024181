#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "core/base/function_ref.h"
#include "core/base/limits.h"
#include "core/base/status.h"

namespace flatrun {

// The caller works too, and waits only for tasks that were claimed: a worker that is asleep, or has
// no core, delays nobody. Each thread starts on the same share of every job, so that it finds its
// part of the last layer in its own cache, and then takes from the ends of the others' shares.
class ThreadPool {
 public:
  // `thread` is below the job's thread count, and no two tasks that run at once have the same.
  using Task = FunctionRef<void(int task, int thread)>;
  static constexpr int kMaxTasks = (1 << 24) - 1;

  ThreadPool() = default;
  ~ThreadPool();

  // Starts workers until there are `threads`, the caller included.
  Status Grow(int threads);
  // Tells the workers to end, and does not wait for them.
  void Stop();
  int threads() const { return threads_.load(std::memory_order_relaxed); }

  // Runs task(0) to task(count - 1), which must not allocate. While the pool serves another caller,
  // this one works alone.
  void Run(int count, int threads, Task task);
  // For a host that sees a worker trap. The caller of Run then traps too, and does not wait
  // forever.
  void ReportTrap() { has_trapped_ = true; }

 private:
  struct alignas(64) Member {
    // The job's thread count, and the unclaimed tasks [begin, end) of this thread's share.
    std::atomic<uint64_t> share = 0;
    ThreadPool* pool = nullptr;
    pthread_t handle{};
  };

  static void* Serve(void* member);
  uint32_t AwaitJob(uint32_t seen);
  void Work(int thread);
  void Announce();

  std::array<Member, kMaxThreads> members_;
  alignas(64) std::atomic<uint32_t> job_ = 0;
  std::atomic<int> threads_ = 1;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> stopping_ = false;
  const Task* task_ = nullptr;
  alignas(64) std::atomic<int> unfinished_ = 0;
  std::atomic<bool> in_use_ = false;
  std::atomic<bool> has_trapped_ = false;
};

}  // namespace flatrun
