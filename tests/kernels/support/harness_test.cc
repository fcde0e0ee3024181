// The harness must fail a case that is wrong.

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

int FailuresOf(OpOptions options, Outcome expected) {
  testing::TestPartResultArray failures;
  const testing::ScopedFakeTestPartResultReporter reporter(&failures);
  ExpectOp({"",
            "GATHER",
            std::move(options),
            {F32({2, 2}, {1, 2, 3, 4}), I32({1}, {1})},
            std::move(expected)});
  return failures.size();
}

TEST(Harness, PassesOnlyTheRightOutcome) {
  EXPECT_EQ(FailuresOf({}, F32({1, 2}, {3, 4})), 0);
  EXPECT_EQ(FailuresOf({"GatherOptions", {{"axis", -1}}}, F32({2, 1}, {2, 4})), 0);
  EXPECT_EQ(FailuresOf({"GatherOptions", {{"axis", 2}}}, Fails("axis 2")), 0);
  EXPECT_GT(FailuresOf({}, F32({1, 2}, {3, 4.001})), 0);
  EXPECT_GT(FailuresOf({}, F32({2}, {3, 4})), 0);
  EXPECT_GT(FailuresOf({}, Fails("axis")), 0);
  EXPECT_GT(FailuresOf({"GatherOptions", {{"axis", 2}}}, Fails("another cause")), 0);
}

TEST(Harness, NoticesMisspeltOptions) {
  EXPECT_GT(FailuresOf({"GatherOption"}, F32({1, 2}, {3, 4})), 0);
  EXPECT_GT(FailuresOf({"GatherOptions", {{"axes", 0}}}, F32({1, 2}, {3, 4})), 0);
}

TEST(Harness, ComparesEveryKindOfValue) {
  EXPECT_EQ(Difference(F16({2}, {NAN, INFINITY}), F16({2}, {NAN, INFINITY})), "");
  EXPECT_NE(Difference(F32({1}, {NAN}), F32({1}, {0}).Within(1)), "");
  EXPECT_NE(Difference(F32({1}, {1}), F32({1}, {INFINITY})), "");
  EXPECT_NE(Difference(I64({1}, {INT64_MAX}), I64({1}, {INT64_MAX - 1})), "");
  EXPECT_NE(Difference(Strings({1}, {"a"}), Strings({1}, {"b"})), "");
  EXPECT_EQ(I4({3}, {-8, 7, -1}).values(), Numbers({-8, 7, -1}));
}

}  // namespace
}  // namespace flatrun::test
