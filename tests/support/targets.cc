#include "tests/support/targets.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <vector>

#include "kernels/simd/micro/target.h"

namespace flatrun::test {

#ifdef __wasm__

void PickTarget(uint64_t /*number*/) {}
void OnPickedTarget(uint64_t /*number*/, const std::function<void()>& run) { run(); }

#else

namespace {

std::vector<simd::Target> Targets() {
  const auto supported = simd::SupportedTargets();
  std::vector targets(supported.begin(), supported.end());
#ifndef __aarch64__
  // This is what the relaxed-SIMD binary runs, and it needs nothing of the processor.
  simd::Target& emulated = targets.emplace_back(supported.front());
  emulated.name = "baseline with an emulated int8 dot product";
  emulated.int8_dot = simd::Int8Dot::kUnsigned;
#endif
  return targets;
}

bool RunsEachTarget() { return std::getenv("FLATRUN_EACH_TARGET") != nullptr; }

// With FLATRUN_EACH_TARGET in the environment, GoogleTest repeats all tests for each target.
class EachTarget final : public testing::EmptyTestEventListener {
  void OnTestProgramStart(const testing::UnitTest& /*tests*/) override {
    GTEST_FLAG_SET(repeat, static_cast<int>(Targets().size()));
  }
  void OnTestIterationStart(const testing::UnitTest& /*tests*/, int iteration) override {
    simd::CurrentTarget() = Targets()[iteration];
    std::printf("On %s\n", simd::CurrentTarget().name);
  }
};

[[maybe_unused]] const bool kIsRegistered = [] {
  if (RunsEachTarget()) testing::UnitTest::GetInstance()->listeners().Append(new EachTarget);
  return true;
}();

}  // namespace

void PickTarget(uint64_t number) {
  if (RunsEachTarget() || std::getenv("FLATRUN_TARGET") != nullptr) return;
  const std::vector<simd::Target> targets = Targets();
  simd::CurrentTarget() = targets[number % targets.size()];
}

void OnPickedTarget(uint64_t number, const std::function<void()>& run) {
  const simd::Target before = simd::CurrentTarget();
  PickTarget(number);
  SCOPED_TRACE(simd::CurrentTarget().name);
  run();
  simd::CurrentTarget() = before;
}

#endif

}  // namespace flatrun::test
