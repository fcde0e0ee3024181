// Graphs of many nodes, where layers fuse, share values and run as chains.

#include <gtest/gtest.h>

#include "tests/kernels/simd/products.h"

namespace flatrun::test {
namespace {

int ChannelsOf(const Trial& trial, int x) { return trial.DimsOf(x)[3]; }

int Depthwise(Trial& trial, int x, int stride = 1) {
  const int taps = trial.OneOf({3, 3, 5});
  return Conv(trial, x,
              {.outputs = ChannelsOf(trial, x),
               .is_depthwise = true,
               .height = taps,
               .width = taps,
               .stride_h = stride,
               .stride_w = stride,
               .activation = trial.Activation()});
}

int Halved(Trial& trial, int x) {
  return trial.Move("MAX_POOL_2D",
                    {"Pool2DOptions",
                     {{"stride_h", 2}, {"stride_w", 2}, {"filter_height", 2}, {"filter_width", 2}}},
                    {x});
}

int InvertedResidual(Trial& trial, int x) {
  const int channels = ChannelsOf(trial, x);
  const int wide = Conv(trial, x, {.outputs = 2 * channels, .activation = "RELU6"});
  return trial.Compute("ADD", {}, {x, Conv(trial, Depthwise(trial, wide), {.outputs = channels})});
}

int Downsampling(Trial& trial, int x) {
  const int more = trial.Between(0, 5);
  const int main = Conv(trial, Depthwise(trial, x, 2), {.outputs = ChannelsOf(trial, x) + more});
  const int skip =
      trial.Move("PAD", {}, {Halved(trial, x), trial.List({0, 0, 0, 0, 0, 0, 0, more}, {4, 2})});
  return trial.Compute("RELU", {}, {trial.Compute("ADD", {}, {skip, main})});
}

int SqueezeAndExcite(Trial& trial, int x) {
  const int means =
      trial.Compute("MEAN", {"ReducerOptions", {{"keep_dims", true}}}, {x, trial.List({1, 2})});
  const int logits = Conv(trial, means, {.outputs = ChannelsOf(trial, x)});
  return trial.Compute("MUL", {}, {x, trial.Compute("LOGISTIC", {}, {logits}, 1.3)});
}

int Hourglass(Trial& trial, int x) {
  const Ints dims = trial.DimsOf(x);
  const int small = Depthwise(trial, Halved(trial, x)), size = trial.List({dims[1], dims[2]});
  const int large =
      trial.Move(trial.OneOf({"RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"}), {}, {small, size});
  const int both = trial.Move("CONCATENATION", {"ConcatenationOptions", {{"axis", 3}}}, {x, large});
  return Conv(trial, both, {.outputs = dims[3]});
}

int MirroredConv(Trial& trial, int x) {
  const int padded = trial.Move("MIRROR_PAD", {"MirrorPadOptions", {{"mode", "SYMMETRIC"}}},
                                {x, trial.List({0, 0, 1, 1, 1, 1, 0, 0}, {4, 2})});
  const ConvSpec spec = {
      .outputs = ChannelsOf(trial, x), .height = 3, .width = 3, .padding = "VALID"};
  return trial.Compute("HARD_SWISH", {}, {Conv(trial, padded, spec)});
}

// Both could take over the ADD.
int TwoBranches(Trial& trial, int x) {
  const ConvSpec spec = {.outputs = ChannelsOf(trial, x)};
  return trial.Compute("ADD", {}, {Conv(trial, x, spec), Conv(trial, Depthwise(trial, x), spec)});
}

TEST(TunedNetwork, OfRandomBlocks) {
  const std::vector types = {Type::kFloat32, Type::kInt8, Type::kFloat32, Type::kUInt8};
  RunTrials({60, 6, types}, [](Trial& trial) {
    int x = trial.Input(trial.ImageDims(trial.Between(3, 12)));
    Ints outputs;
    for (int blocks = 3; blocks > 0; --blocks) {
      x = trial.OneOf({InvertedResidual, Downsampling, SqueezeAndExcite, Hourglass, MirroredConv,
                       TwoBranches})(trial, x);
      // Any tensor may be an output too, and then it cannot be fused away.
      if (blocks == 1 || trial.OneIn(4)) outputs.push_back(x);
      if (trial.OneIn(4) && trial[x - 1].role != Literal::Role::kConstant) outputs.push_back(x - 1);
    }
    // A step of difference in one layer can grow in the next ones.
    trial.Check(outputs, {1e-4, 6});
  });
}

}  // namespace
}  // namespace flatrun::test
