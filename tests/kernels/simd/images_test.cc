#include <gtest/gtest.h>

#include "tests/kernels/simd/trial.h"

namespace flatrun::test {
namespace {

int Image(Trial& trial) {
  return trial.Input(trial.ImageDims(trial.OneOf({1, 2, 3, 4, 7, 8, 12, 16, 21, 32, 67})));
}

int Pool(const char* op, Trial& trial) {
  const int x = Image(trial);
  const bool is_same = trial.OneIn(2), is_global = trial.OneIn(5);
  const auto taps = [&](int side) {
    return is_global ? side : trial.Between(1, is_same ? 4 : std::min(side, 4));
  };
  return trial.Move(op,
                    {"Pool2DOptions",
                     {{"padding", is_same && !is_global ? "SAME" : "VALID"},
                      {"stride_h", trial.Between(1, 3)},
                      {"stride_w", trial.Between(1, 3)},
                      {"filter_height", taps(trial.DimsOf(x)[1])},
                      {"filter_width", taps(trial.DimsOf(x)[2])},
                      {"fused_activation_function", trial.Activation()}}},
                    {x});
}

int Resize(const char* op, const char* table, Trial& trial) {
  const int x = Image(trial), grid = trial.Between(0, 2);
  const auto side = [&](int old) { return trial.OneIn(3) ? 2 * old : trial.Between(1, old + 20); };
  const Ints size = {side(trial.DimsOf(x)[1]), side(trial.DimsOf(x)[2])};
  return trial.Move(op, {table, {{"align_corners", grid == 1}, {"half_pixel_centers", grid == 2}}},
                    {x, trial.List(size)});
}

TEST(TunedPool, Max) {
  RunTrials({120, 10}, [](Trial& trial) { trial.Check({Pool("MAX_POOL_2D", trial)}, kExact); });
}

TEST(TunedPool, Average) {
  RunTrials({80, 8}, [](Trial& trial) { trial.Check({Pool("AVERAGE_POOL_2D", trial)}, kRounded); });
}

TEST(TunedResize, Bilinear) {
  RunTrials({80, 6}, [](Trial& trial) {
    trial.Check({Resize("RESIZE_BILINEAR", "ResizeBilinearOptions", trial)}, kRounded);
  });
}

TEST(TunedResize, ShrinksAPictureOfBytes) {
  RunTrials({30, 0, {Type::kUInt8, Type::kInt8}}, [](Trial& trial) {
    const int x =
        trial.Input(Ints{2, trial.Between(20, 40), trial.Between(20, 40), trial.Between(1, 9)});
    const OpOptions options = {"ResizeBilinearOptions", {{"half_pixel_centers", trial.OneIn(2)}}};
    const int size = trial.List({trial.Between(1, 10), trial.Between(1, 10)});
    trial.Check({trial.Move("RESIZE_BILINEAR", options, {x, size})}, kRounded);
  });
}

TEST(TunedResize, Nearest) {
  RunTrials({60, 6}, [](Trial& trial) {
    trial.Check({Resize("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighborOptions", trial)}, kExact);
  });
}

}  // namespace
}  // namespace flatrun::test
