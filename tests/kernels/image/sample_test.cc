#include <cmath>
#include <numbers>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

// Pixel (y, x) is 10 y + x + 1, so a sample inside follows the same formula.
const Literal kImage = F32({1, 2, 3, 1}, {1, 2, 3, 11, 12, 13});

Literal Affine(double xx, double xy, double x, double yx, double yy, double y) {
  return F32({1, 4, 4}, {xx, xy, 0, x, yx, yy, 0, y, 0, 0, 1, 0, 0, 0, 0, 1});
}

const OpOptions kOneByTwo = CustomMap({{"output_height", 1}, {"output_width", 2}});
const Literal kFirstImage = I32({1}, {0});

const OpCases kSampling(
    "Sampling",
    {
        {"ResamplerFadesOut",
         "Resampler",
         {},
         {kImage, F32({1, 1, 4, 2}, {1.5, 0.25, -0.5, 1, 9, 0, NAN, 0})},
         F32({1, 1, 4, 1}, {5, 5.5, 0, 0})},
        {"ResamplerWrongWarp", "Resampler", {}, {kImage, F32({1, 1, 1, 3})}, Fails("does not fit")},
        {"TransformScalesFromTheCorner",
         "TransformTensorBilinear",
         kOneByTwo,
         {kImage, Affine(1.5, 0, 0, 0, 2, 0)},
         F32({1, 1, 2, 1}, {6.25, 7.75})},
        {"TransformIsZeroOutside",
         "TransformTensorBilinear",
         kOneByTwo,
         {kImage, Affine(1, 0, 1.25, 0, 1, 1)},
         F32({1, 1, 2, 1}, {12.25, 0})},
        {"TransformWrongMatrix",
         "TransformTensorBilinear",
         kOneByTwo,
         {kImage, F32({3, 3})},
         Fails("4x4 matrix")},
        {"CropFlipped",
         "FlexCropAndResize",
         FlexAttributes("CropAndResize"),
         {kImage, F32({1, 4}, {0, 0.75, 1, 0}), kFirstImage, I32({2}, {1, 2})},
         F32({1, 1, 2, 1}, {7.5, 6})},
        {"CropNearestFromBytes",
         "FlexCropAndResize",
         FlexAttributes("CropAndResize", {{"method", "nearest"}, {"extrapolation_value", -1.0}}),
         {U8({2, 1, 3, 1}, Iota(6)), F32({1, 4}, {0, 0.3, 0, 1.1}), I32({1}, {1}),
          I32({2}, {1, 2})},
         F32({1, 1, 2, 1}, {5, -1})},
        {"CropNoSuchImage",
         "FlexCropAndResize",
         FlexAttributes("CropAndResize"),
         {kImage, F32({1, 4}), I32({1}, {1}), I32({2}, {1, 1})},
         Fails("holds 1, not in [0, 1)")},
        {"Patches",
         "FlexExtractImagePatches",
         FlexAttributes("ExtractImagePatches", {{"padding", "SAME"},
                                                {"ksizes", {1, 1, 2, 1}},
                                                {"strides", {1, 2, 1, 1}},
                                                {"rates", {1, 1, 2, 1}}}),
         {I32({1, 2, 3, 1}, Iota(6))},
         I32({1, 1, 3, 2}, {0, 2, 1, 3, 2, 0})},
    });

OpOptions Crop(double angle, const Ints& subset) {
  return CustomMap({{"subset_idxs", subset},
                    {"left_rotation_idx", 0},
                    {"right_rotation_idx", 1},
                    {"target_rotation_radians", angle},
                    {"output_width", 4},
                    {"output_height", 2},
                    {"scale_x", 2.0},
                    {"scale_y", 1.0}});
}

// Their bounding box is 4 wide and 2 high, around (3, 2).
const Literal kLandmarks = F32({1, 3, 3}, {1, 1, 7, 5, 1, 8, 3, 3, 9});

const OpCases kLandmarkCases("Landmarks", {
                                              {"UprightCrop",
                                               "Landmarks2TransformMatrix",
                                               Crop(0, {0, 1, 2, 2}),
                                               {kLandmarks},
                                               Affine(2, 0, -1, 0, 1, 1)},
                                              {"QuarterTurn",
                                               "Landmarks2TransformMatrix",
                                               Crop(std::numbers::pi / 2, {0, 1, 2, 2}),
                                               {kLandmarks},
                                               Affine(0, 2, 1, -1, 0, 4)},
                                              {"NoSuchLandmark",
                                               "Landmarks2TransformMatrix",
                                               Crop(0, {0, 3}),
                                               {kLandmarks},
                                               Fails("landmark 3 is not in [0, 3)")},
                                              {"TransformKeepsZ",
                                               "TransformLandmarks",
                                               {},
                                               {kLandmarks, Affine(0, 2, 1, -1, 0, 4)},
                                               F32({1, 3, 3}, {3, 3, 7, 3, -1, 8, 7, 1, 9})},
                                              {"FirstVersion",
                                               "TransformLandmarks",
                                               CustomMap({{"dimensions", 3}}),
                                               {kLandmarks, F32({1, 4, 4})},
                                               Fails("version 1")},
                                          });

}  // namespace
}  // namespace flatrun::test
