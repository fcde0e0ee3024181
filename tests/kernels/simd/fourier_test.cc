#include <gtest/gtest.h>

#include "tests/kernels/simd/trial.h"

namespace flatrun::test {
namespace {

const Literal kSpectrum = Of(Type::kComplex64, {1});

TEST(TunedFourier, CutsOrPadsFrames) {
  RunTrials({60, 4, {Type::kFloat32}}, [](Trial& trial) {
    const int length = trial.is_large ? 512 : 1 << trial.Between(2, 9);
    const int width = trial.OneIn(2) ? length : trial.Between(1, 2 * length);
    const int frames = trial.Between(4, 40) + (trial.is_large ? 200 : 0);
    const int x = trial.Input(Ints{frames, trial.Between(1, 2), width});
    const int y = trial.Apply("RFFT2D", {}, {x, trial.List({1, length})}, kSpectrum, 1)[0];
    trial.Check({y}, {5e-5});
  });
}

TEST(TunedFourier, FollowsALengthThatOnlyTheRunGives) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const Literal ones = F32({4, 1, 8}, Numbers(32, 1));
  const Ints operands = {graph.AddInput(ones), graph.AddInput(I32({2}))};
  graph.outputs = {graph.Apply("RFFT2D", {}, operands, kSpectrum)};
  const auto [loaded, interpreter] = Load(model.Finish(), Backend::kCpu);
  ASSERT_TRUE(loaded.ok()) << Status::message();
  // Both lengths give three bins, of which the first is the sum of the samples.
  for (const double length : {4, 5, 4}) {
    const Result<Literals> got = Invoke(*interpreter, {ones, I32({2}, {1, length})});
    ASSERT_TRUE(got.status.ok()) << Status::message();
    EXPECT_EQ(got.value[0].values()[0], length);
  }
}

}  // namespace
}  // namespace flatrun::test
