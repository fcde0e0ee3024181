// The ranges by which a dynamic-range layer quantises its input.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/simd/micro/target.h"
#include "tests/kernels/simd/trial.h"

namespace flatrun::test {
namespace {

// Followed by NaNs, which a kernel may read but not use.
simd::MinMax RangeOf(std::vector<float> values) {
  const size_t count = values.size();
  values.resize(count + simd::CurrentTarget().lanes, NAN);
  return simd::CurrentTarget().FindMinMax(values.data(), count);
}

std::vector<float> RandomReals(Trial& trial) {
  std::vector<float> values(trial.Between(1, 300));
  const double least = trial.OneOf({-9, -4, 1});
  for (float& value : values) value = static_cast<float>(trial.Real(least, least + 7));
  return values;
}

TEST(TunedRange, ReachesFromTheLeastToTheGreatestAndIncludesZero) {
  RunTrials({60, 0}, [](Trial& trial) {
    const std::vector<float> values = RandomReals(trial);
    const auto [min, max] = RangeOf(values);
    EXPECT_EQ(min, std::min(std::ranges::min(values), 0.0F));
    EXPECT_EQ(max, std::max(std::ranges::max(values), 0.0F));
  });
}

TEST(TunedRange, EndsInNaNIfAnyValueIsNotFinite) {
  RunTrials({60, 0}, [](Trial& trial) {
    std::vector<float> values = RandomReals(trial);
    const int at = trial.Between(0, static_cast<int>(values.size()) - 1);
    for (const float poison : {NAN, -NAN, INFINITY, -INFINITY}) {
      values[at] = poison;
      EXPECT_TRUE(std::isnan(RangeOf(values).max)) << poison << " at " << at;
    }
  });
}

}  // namespace
}  // namespace flatrun::test
