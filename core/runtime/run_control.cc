#include "core/runtime/run_control.h"

#include <chrono>

#include "core/base/limits.h"

namespace flatrun {

double NowMs() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(now).count();
}

void RunControl::Start(double timeout_ms) {
  cancelled_.store(0, std::memory_order_relaxed);
  timeout_ms_ = timeout_ms;
  if (timeout_ms >= 0) start_ms_ = NowMs();
}

Status RunControl::EnterCall() {
  if (call_depth_ == kMaxCallDepth)
    return OverLimit("subgraphs nest deeper than {}", kMaxCallDepth);
  ++call_depth_;
  return Ok();
}

Status RunControl::Check() const {
  if (cancelled_.load(std::memory_order_relaxed) != 0) {
    return Fail(Code::kCancelled, "the run was cancelled");
  }
  if (NowMs() - start_ms_ < timeout_ms_) return Ok();
  return Fail(Code::kTimeout, "the run took more than {} ms", {timeout_ms_});
}

}  // namespace flatrun
