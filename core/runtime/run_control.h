#pragma once

#include <atomic>

#include "core/base/status.h"

namespace flatrun {

// Milliseconds on a clock that never goes back.
double NowMs();

// For work that can be left to a run if there is no time for it now.
inline Status UnlessTimeout(Status status) {
  return status.code() == Code::kTimeout ? Ok() : status;
}

inline bool IsInterruption(Status status) {
  return status.code() == Code::kTimeout || status.code() == Code::kCancelled;
}

// What can stop a run early: a time-out, a cancellation, or calls that nest too deep.
class RunControl {
 public:
  // Starts a run. A negative time-out means none.
  void Start(double timeout_ms);
  // May come from any thread, and stops only the run that is under way.
  void Cancel() { cancelled_.store(1, std::memory_order_relaxed); }
  // The flag itself, for a host that shares memory with the run but cannot call into it.
  std::atomic<int>& cancel_flag() { return cancelled_; }

  Status Poll() const {
    return timeout_ms_ < 0 && cancelled_.load(std::memory_order_relaxed) == 0 ? Ok() : Check();
  }

  // Around each call of a subgraph, the host's own included.
  Status EnterCall();
  void LeaveCall() { --call_depth_; }
  bool is_in_call() const { return call_depth_ > 0; }

 private:
  Status Check() const;

  std::atomic<int> cancelled_ = 0;
  double timeout_ms_ = -1;
  double start_ms_ = 0;
  int call_depth_ = 0;
};

}  // namespace flatrun
