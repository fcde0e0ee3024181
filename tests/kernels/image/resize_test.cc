#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

OpOptions Linear(const char* flag) { return {"ResizeBilinearOptions", {{flag, true}}}; }
OpOptions Nearest(const char* flag) { return {"ResizeNearestNeighborOptions", {{flag, true}}}; }
Literal Size(double height, double width) { return I32({2}, {height, width}); }

const Literal kPair = F32({1, 1, 2, 1}, {0, 12});
const Literal kThree = F32({1, 1, 3, 1}, {1, 2, 3});

const OpCases kResize(
    "Resize",
    {
        {"Bilinear", "RESIZE_BILINEAR", {}, {kPair, Size(1, 4)}, F32({1, 1, 4, 1}, {0, 6, 12, 12})},
        {"BilinearHalfPixel",
         "RESIZE_BILINEAR",
         Linear("half_pixel_centers"),
         {kPair, Size(1, 4)},
         F32({1, 1, 4, 1}, {0, 3, 9, 12})},
        {"BilinearCorners",
         "RESIZE_BILINEAR",
         Linear("align_corners"),
         {F32({1, 2, 2, 1}, {0, 2, 4, 10}), Size(3, 3)},
         F32({1, 3, 3, 1}, {0, 1, 2, 2, 4, 6, 4, 7, 10})},
        {"BilinearBytesInABatch",
         "RESIZE_BILINEAR",
         Linear("align_corners"),
         {I8({2, 2, 1, 1}, {0, 10, 0, -10}).Quantized(1), Size(4, 1)},
         I8({2, 4, 1, 1}, {0, 3, 7, 10, 0, -3, -7, -10}).Quantized(1)},
        {"Nearest",
         "RESIZE_NEAREST_NEIGHBOR",
         {},
         {kThree, Size(2, 2)},
         F32({1, 2, 2, 1}, {1, 2, 1, 2})},
        {"NearestHalfPixel",
         "RESIZE_NEAREST_NEIGHBOR",
         Nearest("half_pixel_centers"),
         {kThree, Size(1, 2)},
         F32({1, 1, 2, 1}, {1, 3})},
        {"NearestCorners",
         "RESIZE_NEAREST_NEIGHBOR",
         Nearest("align_corners"),
         {I64({1, 3, 1, 1}, {1, 2, 3}), Size(5, 1)},
         I64({1, 5, 1, 1}, {1, 2, 2, 3, 3})},
        {"BothGrids",
         "RESIZE_BILINEAR",
         {"ResizeBilinearOptions", {{"align_corners", true}, {"half_pixel_centers", true}}},
         {kPair, Size(1, 1)},
         Fails("both set")},
        {"ToNothing",
         "RESIZE_BILINEAR",
         {},
         {kPair, Size(0, 1)},
         Fails("cannot be resized to [0,1]")},
        {"FromNothing",
         "RESIZE_NEAREST_NEIGHBOR",
         {},
         {F32({1, 0, 1, 1}), Size(1, 1)},
         Fails("cannot be resized")},
        {"ThreeSizes",
         "RESIZE_NEAREST_NEIGHBOR",
         {},
         {kPair, I32({3})},
         Fails("must have 2 values")},
    });

}  // namespace
}  // namespace flatrun::test
