#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <thread>
#include <vector>

#include "core/base/allocator.h"
#include "core/base/half.h"
#include "core/base/thread_pool.h"

namespace flatrun {
namespace {

TEST(Allocator, CountsAgainstItsParentAndGivesBack) {
  Allocator parent(100), child(UINT64_MAX, &parent), sibling(UINT64_MAX, &parent);
  Buffer first, second;
  ASSERT_TRUE(first.Reserve(child, 60).ok());
  EXPECT_EQ(second.Reserve(child, 41).code(), Code::kLimit);
  EXPECT_EQ(child.used(), 60U);
  EXPECT_TRUE(second.Reserve(child, 40).ok());
  first.ChargeTo(sibling);
  EXPECT_EQ(sibling.used(), 60U);
  EXPECT_EQ(child.used(), 40U);
  EXPECT_EQ(parent.used(), 100U);
  first.Release();
  EXPECT_EQ(parent.used(), 40U);
}

TEST(Allocator, GrowKeepsTheContentsAndForgoesSpareRoomNearTheCap) {
  Allocator allocator(210);
  Buffer buffer;
  ASSERT_TRUE(buffer.Reserve(allocator, 100).ok());
  buffer.data<char>()[99] = 'z';
  ASSERT_TRUE(buffer.Grow(allocator, 101).ok());
  EXPECT_EQ(buffer.data<char>()[99], 'z');
}

TEST(Allocator, ThreadsCannotPassTheCapTogether) {
  Allocator allocator(100);
  std::atomic<bool> passed = false;
  const auto take_turns = [&] {
    for (int i = 0; i < 5000; ++i) {
      Buffer buffer;
      if (buffer.Reserve(allocator, 60).ok() && allocator.used() > 100) passed = true;
    }
  };
  std::thread other(take_turns);
  take_turns();
  other.join();
  EXPECT_FALSE(passed);
  EXPECT_EQ(allocator.used(), 0U);
}

TEST(Format, KeepsAFilesTextShortAndPrintable) {
  EXPECT_EQ(Format("{} {} {}", 3, 0.5, std::string_view("a\x1b[2J\n")), "3 0.5 a?[2J?");
  EXPECT_EQ(Format("{}", std::string(1000, 'x')), std::string(200, 'x') + "...");
}

TEST(Half, EveryValueSurvivesARoundTripAndTiesGoToEven) {
  for (int bits = 0; bits < 1 << 16; ++bits) {
    const auto value = static_cast<float>(std::bit_cast<Float16>(static_cast<uint16_t>(bits)));
    if (!std::isnan(value)) ASSERT_EQ(Float16(value).bits, bits);
  }
  EXPECT_EQ(static_cast<float>(Float16(2049)), 2048);
  EXPECT_EQ(static_cast<float>(Float16(2051)), 2052);
  EXPECT_EQ(static_cast<float>(Float16(65520)), INFINITY);
  EXPECT_EQ(static_cast<float>(BFloat16(257)), 256);
}

// The counters are plain, so ThreadSanitizer sees a task or a thread number that is used twice.
void ExpectEachTaskOnce(ThreadPool& pool, int tasks, int threads) {
  std::vector<int> by_task(tasks), by_thread(threads);
  pool.Run(tasks, threads, [&](int task, int thread) {
    ++by_task.at(task);
    ++by_thread.at(thread);
  });
  ASSERT_EQ(std::ranges::count(by_task, 1), tasks);
}

TEST(ThreadPool, RunsEachTaskOnceAsJobsChangeSize) {
  ThreadPool pool;
  ASSERT_TRUE(pool.Grow(4).ok());
  for (int job = 0; job < 500; ++job) ExpectEachTaskOnce(pool, job % 37, 1 + job % 5);
}

TEST(ThreadPool, WakesWorkersThatFellAsleep) {
  ThreadPool pool;
  ASSERT_TRUE(pool.Grow(2).ok());
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  // Neither task ends until both have begun, which takes two threads.
  std::atomic<int> begun = 0, threads_seen = 0;
  pool.Run(2, 2, [&](int, int thread) {
    threads_seen |= 1 << thread;
    for (++begun; begun < 2;) std::this_thread::yield();
  });
  EXPECT_EQ(threads_seen, 3);
}

TEST(ThreadPool, ServesSeveralCallersWhileItGrows) {
  ThreadPool pool;
  const auto call = [&] {
    for (int job = 0; job < 200; ++job) ExpectEachTaskOnce(pool, 16, 3);
  };
  std::thread first(call), second(call);
  EXPECT_TRUE(pool.Grow(2).ok());
  EXPECT_TRUE(pool.Grow(3).ok());
  first.join();
  second.join();
}

TEST(ThreadPool, ATaskMayStartAJob) {
  ThreadPool pool;
  ASSERT_TRUE(pool.Grow(2).ok());
  pool.Run(4, 2, [&](int, int) { ExpectEachTaskOnce(pool, 5, 2); });
}

TEST(ThreadPool, RefusesTooManyThreads) {
  ThreadPool pool;
  EXPECT_EQ(pool.Grow(kMaxThreads + 1).code(), Code::kLimit);
  EXPECT_EQ(pool.threads(), 1);
}

}  // namespace
}  // namespace flatrun
