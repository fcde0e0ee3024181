#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

OpOptions Pool(const char* padding, int height, int width, int stride,
               const char* activation = "NONE") {
  return {"Pool2DOptions",
          {{"padding", padding},
           {"filter_height", height},
           {"filter_width", width},
           {"stride_h", 1},
           {"stride_w", stride},
           {"fused_activation_function", activation}}};
}

OpOptions FlexPool(const char* op, const char* padding, const Ints& size) {
  return FlexAttributes(op, {{"padding", padding}, {"ksize", size}, {"strides", size}});
}

const Literal kImage = F32({1, 2, 3, 1}, {-1, -5, 3, -4, -2, 9});
const Literal kVolume = F32({1, 3, 1, 2, 1}, Iota(6));

const OpCases kPools("Pool",
                     {
                         {"MaxIgnoresPadding",
                          "MAX_POOL_2D",
                          Pool("SAME", 2, 2, 2),
                          {kImage},
                          F32({1, 2, 2, 1}, {-1, 9, -2, 9})},
                         {"MaxRelu6",
                          "MAX_POOL_2D",
                          Pool("VALID", 2, 1, 1, "RELU6"),
                          {kImage},
                          F32({1, 1, 3, 1}, {0, 0, 6})},
                         {"MaxOfManyChannels",
                          "MAX_POOL_2D",
                          Pool("VALID", 1, 2, 1),
                          {I16({1, 1, 2, 7}, Iota(14)).Quantized(1)},
                          I16({1, 1, 1, 7}, Iota(7, 8)).Quantized(1)},
                         {"QuantizedClamp",
                          "MAX_POOL_2D",
                          Pool("VALID", 1, 1, 1, "RELU_N1_TO_1"),
                          {U8({1, 1, 3, 1}, {0, 101, 255}).Quantized(0.25, 100)},
                          U8({1, 1, 3, 1}, {96, 101, 104}).Quantized(0.25, 100)},
                         {"AverageIgnoresPadding",
                          "AVERAGE_POOL_2D",
                          Pool("SAME", 2, 2, 2),
                          {kImage},
                          F32({1, 2, 2, 1}, {-3, 6, -3, 9})},
                         {"AverageRounds",
                          "AVERAGE_POOL_2D",
                          Pool("VALID", 1, 3, 3),
                          {I8({1, 1, 6, 1}, {1, 2, 2, -1, -2, -2}).Quantized(1, 9)},
                          I8({1, 1, 2, 1}, {2, -2}).Quantized(1, 9)},
                         {"HugeWindow",
                          "AVERAGE_POOL_2D",
                          Pool("SAME", 1 << 30, 1 << 30, 3),
                          {kImage},
                          F32({1, 2, 1, 1}, {0, 0})},
                         {"L2",
                          "L2_POOL_2D",
                          Pool("VALID", 1, 2, 2),
                          {F32({1, 1, 2, 1}, {1, -7})},
                          F32({1, 1, 1, 1}, {5})},
                         {"NoOptions", "MAX_POOL_2D", {}, {kImage}, Fails("must be positive")},
                         {"WrongRank",
                          "AVERAGE_POOL_2D",
                          Pool("SAME", 1, 1, 1),
                          {F32({})},
                          Fails("must have rank 4")},
                         {"FlexMax",
                          "FlexMaxPool",
                          FlexPool("MaxPool", "VALID", {1, 2, 2, 1}),
                          {kImage},
                          F32({1, 1, 1, 1}, {-1})},
                         {"FlexAverage",
                          "FlexAvgPool",
                          FlexPool("AvgPool", "VALID", {1, 2, 2, 1}),
                          {kImage},
                          F32({1, 1, 1, 1}, {-3})},
                         {"FlexMax3D",
                          "FlexMaxPool3D",
                          FlexPool("MaxPool3D", "VALID", {1, 2, 1, 1, 1}),
                          {kVolume},
                          F32({1, 1, 1, 2, 1}, {3, 4})},
                         {"FlexAverage3D",
                          "FlexAvgPool3D",
                          FlexPool("AvgPool3D", "SAME", {1, 2, 1, 2, 1}),
                          {kVolume},
                          F32({1, 2, 1, 1, 1}, {2.5, 5.5})},
                     });

const OpOptions kTwoByTwo = CustomInts({1, 2, 2, 2, 2, 0, 0, 0, 0, 0});

const OpCases kArgmaxPools("ArgmaxPool",
                           {
                               {"NamesTheTap",
                                "MaxPoolingWithArgmax2D",
                                kTwoByTwo,
                                {kImage},
                                {F32({1, 1, 2, 1}, {-1, 9}), F32({1, 1, 2, 1}, {0.1, 2.1})}},
                               {"FirstOfEquals",
                                "MaxPoolingWithArgmax2D",
                                CustomInts({2, 1, 1, 3, 1, 3}),
                                {F32({1, 1, 3, 1}, {1, 7, 7})},
                                {F32({1, 1, 1, 1}, {6}), F32({1, 1, 1, 1}, {1.1})}},
                               {"UnknownPadding",
                                "MaxPoolingWithArgmax2D",
                                CustomInts({0, 1, 1, 1, 1, 0}),
                                {kImage},
                                Fails("padding 0", {kImage, kImage})},
                               {"Unpool",
                                "MaxUnpooling2D",
                                kTwoByTwo,
                                {F32({1, 1, 2, 1}, {5, 6}), F32({1, 1, 2, 1}, {1.1, 2.1})},
                                F32({1, 2, 4, 1}, {0, 5, 0, 0, 0, 0, 6, 0})},
                               {"UnpoolDropsStrayIndices",
                                "MaxUnpooling2D",
                                kTwoByTwo,
                                {F32({1, 1, 1, 2}, {5, 6}), F32({1, 1, 1, 2}, {1e30, -1})},
                                F32({1, 2, 2, 2})},
                               {"UnpoolShapesDiffer",
                                "MaxUnpooling2D",
                                kTwoByTwo,
                                {kImage, F32({1})},
                                Fails("do not fit")},
                           });

}  // namespace
}  // namespace flatrun::test
