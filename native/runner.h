#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "core/base/function_ref.h"
#include "core/runtime/interpreter.h"

namespace flatrun {

// A thread that does one run at a time for a Node thread, which makes every call here. libuv's pool
// would not do: it has four threads that file reads need too, and its work cannot be stopped.
class Runner {
 public:
  struct Job {
    Interpreter* interpreter;
    int subgraph;
    double timeout_ms;
    bool is_timed;
  };

  // `wake` is called on the runner's thread, once after each Sleep.
  explicit Runner(std::function<void(Runner*)> wake) : wake_(std::move(wake)) {}
  // Stops the run, if there is one, and waits for that.
  ~Runner();

  Status Launch();
  void Start(const Job& job);
  // Does for up to `ms` what the run needs of the Node thread. True once the run has ended.
  bool Attend(double ms);
  // Asks to be woken when there is something to attend to. False if there is already.
  bool Sleep();
  // What interpreter_run or interpreter_profile gave. Its message becomes this thread's.
  double TakeResult();

  // For any thread. A runner's waits while Attend does the work, or skips it if its session ends.
  static void OnNodeThread(FunctionRef<void()> work);

 private:
  enum class State : uint8_t { kIdle, kRunning, kAsking, kEnding };

  void Serve();
  void Enter(State state);
  // Waits until `is_due` holds, or until a time on the clock of NowMs.
  void Await(FunctionRef<bool()> is_due, double deadline_ms);

  std::function<void(Runner*)> wake_;
  std::optional<pthread_t> thread_;
  std::mutex mutex_;
  std::condition_variable changed_;
  // It changes under the mutex, and says which thread may use the fields below.
  std::atomic<State> state_ = State::kIdle;
  bool is_node_asleep_ = false;

  Job job_{};
  const FunctionRef<void()>* work_ = nullptr;
  double result_ = 0;
  std::string message_;
};

}  // namespace flatrun
