#include "core/base/thread_pool.h"

#include <algorithm>

namespace flatrun {
namespace {

// A few hundred microseconds: longer than the gap between two layers or two runs in a loop.
constexpr int kSpinsBeforeSleep = 1 << 19;

struct Share {
  uint64_t threads, begin, end;

  static Share Unpack(uint64_t word) {
    return {word >> 48, word >> 24 & ThreadPool::kMaxTasks, word & ThreadPool::kMaxTasks};
  }
  uint64_t Pack() const { return threads << 48 | begin << 24 | end; }
};

// The task claimed, or -1. The thread count is part of the word, so that a worker that was slow to
// wake cannot join a later job that has no scratch for it.
int Claim(std::atomic<uint64_t>& word, int thread, bool from_front) {
  uint64_t seen = word.load(std::memory_order_relaxed);
  while (true) {
    Share share = Share::Unpack(seen);
    if (share.begin == share.end || static_cast<uint64_t>(thread) >= share.threads) return -1;
    const uint64_t task = from_front ? share.begin++ : --share.end;
    if (word.compare_exchange_weak(seen, share.Pack())) return static_cast<int>(task);
  }
}

// libc++ for wasm implements atomic waits by polling, which would keep idle workers awake.
void SleepWhile(std::atomic<uint32_t>& word, uint32_t value) {
#ifdef __wasm__
  // Node 20's baseline compiler zeroes the last local of a function that waits. Behind a volatile
  // pointer, not even wasm-opt can inline the wait into a function that still needs its locals.
  void (*const volatile wait)(int*, int) = [](int* address, int expected) {
    __builtin_wasm_memory_atomic_wait32(address, expected, -1);
  };
  wait(reinterpret_cast<int*>(&word), static_cast<int>(value));
#else
  word.wait(value);
#endif
}

void WakeAll(std::atomic<uint32_t>& word) {
#ifdef __wasm__
  __builtin_wasm_memory_atomic_notify(reinterpret_cast<int*>(&word), kMaxThreads);
#else
  word.notify_all();
#endif
}

}  // namespace

void ThreadPool::Stop() {
  stopping_ = true;
  Announce();
}

ThreadPool::~ThreadPool() {
  Stop();
  for (int i = 1; i < threads_; ++i) pthread_join(members_[i].handle, nullptr);
}

Status ThreadPool::Grow(int threads) {
  if (threads > kMaxThreads) return OverLimit("{} threads; the most is {}", threads, kMaxThreads);
  while (in_use_.exchange(true)) {
  }
  while (threads_ < threads) {
    Member& member = members_[threads_];
    member.pool = this;
    if (pthread_create(&member.handle, nullptr, Serve, &member) != 0) break;
    ++threads_;
  }
  in_use_ = false;
  return threads_ >= threads ? Ok()
                             : OverLimit("only {} threads could be started", threads_.load());
}

void ThreadPool::Run(int count, int threads, Task task) {
  threads = std::min({threads, count, this->threads()});
  if (threads <= 1 || count > kMaxTasks || in_use_.exchange(true)) {
    for (int i = 0; i < count; ++i) task(i, 0);
    return;
  }
  task_ = &task;
  unfinished_.store(count, std::memory_order_relaxed);
  const uint64_t total = count, shares = threads;
  for (uint64_t i = 0; i < shares; ++i) {
    members_[i].share = Share{shares, total * i / shares, total * (i + 1) / shares}.Pack();
  }
  Announce();
  Work(0);
  // A page's main thread may not block.
  do {
    if (has_trapped_.load(std::memory_order_relaxed)) __builtin_trap();
  } while (unfinished_.load(std::memory_order_acquire) > 0);
  in_use_ = false;
}

void ThreadPool::Announce() {
  ++job_;
  if (sleepers_ > 0) WakeAll(job_);
}

void ThreadPool::Work(int thread) {
  const int members = std::max(threads(), thread + 1);
  for (int i = 0; i < members; ++i) {
    std::atomic<uint64_t>& share = members_[(thread + i) % members].share;
    int finished = 0;
    for (int task = 0; (task = Claim(share, thread, i == 0)) >= 0; ++finished) {
      (*task_)(task, thread);
    }
    if (finished > 0) unfinished_.fetch_sub(finished, std::memory_order_release);
  }
}

uint32_t ThreadPool::AwaitJob(uint32_t seen) {
  for (int spins = 0; spins < kSpinsBeforeSleep; ++spins) {
    if (const uint32_t job = job_.load(std::memory_order_acquire); job != seen) return job;
  }
  ++sleepers_;
  while (job_ == seen) SleepWhile(job_, seen);
  --sleepers_;
  return job_;
}

void* ThreadPool::Serve(void* member) {
  ThreadPool& pool = *static_cast<Member*>(member)->pool;
  const int thread = static_cast<int>(static_cast<Member*>(member) - pool.members_.data());
  for (uint32_t job = pool.job_; !pool.stopping_; job = pool.AwaitJob(job)) pool.Work(thread);
  return nullptr;
}

}  // namespace flatrun
