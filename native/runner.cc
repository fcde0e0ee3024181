#include "native/runner.h"

#include <sched.h>

#include <chrono>
#include <cmath>
#include <ctime>
#include <utility>

#include "binding/host.h"
#include "binding/interpreter.h"

namespace flatrun {
namespace {

// Longer than the gap between two runs in a loop, and about what waking a thread costs.
constexpr double kSpinMs = 0.05;
// A wait this short is made only to save that cost, so it spins throughout.
constexpr double kShortWaitMs = 1;
constexpr timespec kCancelRepeat = {.tv_nsec = 1'000'000};

thread_local Runner* this_runner = nullptr;

}  // namespace

Runner::~Runner() {
  if (!thread_) return;
  const bool has_run = state_ != State::kIdle;
  Enter(State::kEnding);
  // A run clears the flag as it starts, so one that is set too early has to be set again.
  while (has_run) {
    job_.interpreter->control().Cancel();
    if (pthread_tryjoin_np(*thread_, nullptr) == 0) return;
    nanosleep(&kCancelRepeat, nullptr);
  }
  pthread_join(*thread_, nullptr);
}

Status Runner::Launch() {
  const auto serve = [](void* runner) -> void* {
    static_cast<Runner*>(runner)->Serve();
    return nullptr;
  };
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, serve, this) != 0) {
    return OverLimit("no thread could be started for the run");
  }
  thread_ = thread;
  return Ok();
}

void Runner::Start(const Job& job) {
  job_ = job;
  Enter(State::kRunning);
}

bool Runner::Attend(double ms) {
  const double deadline_ms = NowMs() + ms;
  do {
    Await([&] { return state_ != State::kRunning; }, deadline_ms);
    if (state_ != State::kAsking) break;
    (*work_)();
    Enter(State::kRunning);
  } while (NowMs() < deadline_ms);
  return state_ == State::kIdle;
}

bool Runner::Sleep() {
  const std::scoped_lock lock(mutex_);
  return is_node_asleep_ = state_ == State::kRunning;
}

double Runner::TakeResult() {
  Status::message().swap(message_);
  return result_;
}

void Runner::OnNodeThread(FunctionRef<void()> work) {
  Runner* runner = this_runner;
  if (runner == nullptr) return work();
  runner->work_ = &work;
  runner->Enter(State::kAsking);
  runner->Await([&] { return runner->state_ != State::kAsking; }, INFINITY);
}

void Runner::Serve() {
  this_runner = this;
  while (true) {
    Await([&] { return state_ != State::kIdle; }, INFINITY);
    if (state_ == State::kEnding) return;
    const auto [interpreter, subgraph, timeout_ms, is_timed] = job_;
    result_ = is_timed ? ToNumber(interpreter_profile(interpreter, subgraph, false))
                       : ToNumber(interpreter_run(interpreter, subgraph, timeout_ms, false));
    message_.swap(Status::message());
    Enter(State::kIdle);
  }
}

void Runner::Enter(State state) {
  bool wakes = false;
  {
    const std::scoped_lock lock(mutex_);
    if (state_ == State::kEnding) return;
    state_ = state;
    wakes = std::exchange(is_node_asleep_, false) && state != State::kEnding;
  }
  changed_.notify_all();
  if (wakes) wake_(this);
}

void Runner::Await(FunctionRef<bool()> is_due, double deadline_ms) {
  const double now_ms = NowMs();
  const double spin_end_ms = deadline_ms - now_ms < kShortWaitMs ? deadline_ms : now_ms + kSpinMs;
  while (!is_due() && NowMs() < spin_end_ms) sched_yield();
  if (is_due() || spin_end_ms == deadline_ms) return;
  std::unique_lock lock(mutex_);
  if (std::isinf(deadline_ms)) return changed_.wait(lock, is_due);
  changed_.wait_for(lock, std::chrono::duration<double, std::milli>(deadline_ms - NowMs()), is_due);
}

FLATRUN_FUNCTION(runner_start, void, Runner* runner, Interpreter* interpreter, int subgraph,
                 double timeout_ms, bool is_timed) {
  runner->Start({interpreter, subgraph, timeout_ms, is_timed});
}

FLATRUN_FUNCTION(runner_attend, bool, Runner* runner, double ms) { return runner->Attend(ms); }
FLATRUN_FUNCTION(runner_sleep, bool, Runner* runner) { return runner->Sleep(); }
FLATRUN_FUNCTION(runner_result, double, Runner* runner) { return runner->TakeResult(); }

}  // namespace flatrun
