#ifndef __wasm__

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <string>

#include "kernels/simd/delegate.h"
#include "kernels/simd/micro/target.h"

namespace flatrun::test {
namespace {

Status CheckNamed(const char* name) {
  const char* given = std::getenv("FLATRUN_TARGET");
  const auto before = given == nullptr ? std::nullopt : std::optional<std::string>(given);
  setenv("FLATRUN_TARGET", name, /*replace=*/1);
  const Status status = CheckTarget();
  before ? setenv("FLATRUN_TARGET", before->c_str(), 1) : unsetenv("FLATRUN_TARGET");
  return status;
}

TEST(Targets, OfThisProcessorMayBeForced) {
  EXPECT_STREQ(simd::SupportedTargets().front().name, "baseline");
  for (const simd::Target& target : simd::SupportedTargets()) {
    EXPECT_TRUE(CheckNamed(target.name).ok()) << target.name;
  }
}

TEST(Targets, OfAnyOtherAreRefusedWithTheChoices) {
  EXPECT_EQ(CheckNamed("altivec").code(), Code::kUnsupported);
  EXPECT_THAT(
      Status::message(),
      testing::HasSubstr("FLATRUN_TARGET is altivec, but this processor runs only baseline"));
}

}  // namespace
}  // namespace flatrun::test

#endif
