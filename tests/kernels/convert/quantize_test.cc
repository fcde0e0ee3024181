#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

OpOptions Range(double min, double max, int bits, bool narrow = false) {
  return {"FakeQuantOptions",
          {{"min", min}, {"max", max}, {"num_bits", bits}, {"narrow_range", narrow}}};
}

OpOptions Boundaries(const Numbers& values) {
  return {"BucketizeOptions", {{"boundaries", values}}};
}

const Literal kNibbles = I4({2, 4}, {1, 2, 3, 4, -1, -2, -3, -4}).Constant();
const Literal kBlockScales = F16({2, 2}, {1, 2, 4, 8}).Constant();

// clang-format off
const OpCases kQuantize("Quantize", {
    {"RoundsAndSaturates", "QUANTIZE", {}, {F32({5}, {0.2, 0.3, -0.8, 1e9, -1e9})},
     I8({5}, {3, 4, 1, 127, -128}).Quantized(0.5, 3)},
    {"ScaleOfZero", "QUANTIZE", {}, {F32({3}, {-1, 0, 1})},
     I16({3}, {-32768, 0, 32767}).Quantized(0)},
    {"PerChannel", "QUANTIZE", {}, {F32({2, 2}, {4, 4, 8, 8})},
     I8({2, 2}, {5, 0, 9, 2}).PerChannel({1, 2}, 1, {1, -2})},
    {"ToNibbles", "QUANTIZE", {}, {F32({3}, {-20, 2.9, 20})}, I4({3}, {-8, 1, 7}).Quantized(2)},
    {"FlipsSign", "QUANTIZE", {}, {U8({2}, {0, 255}).Quantized(0.1, 130)},
     I8({2}, {-128, 127}).Quantized(0.1, 2)},
    {"Int32IsExact", "QUANTIZE", {}, {I32({1}, {1073741825}).Quantized(1)},
     I32({1}, {1073741826}).Quantized(1, 1)},
    {"WithoutScale", "QUANTIZE", {}, {F32({1})}, Fails("has no scale", {I8({1})})},
    {"ToBool", "QUANTIZE", {}, {F32({1})}, Fails("cannot quantize to", {Bool({1})})},
});

const OpCases kDequantize("Dequantize", {
    {"Bytes", "DEQUANTIZE", {}, {U8({3}, {0, 128, 255}).Quantized(0.5, 128)},
     F32({3}, {-64, 0, 63.5})},
    {"Halves", "DEQUANTIZE", {}, {F16({2}, {-0.25, 65504})}, F32({2}, {-0.25, 65504})},
    {"ToHalves", "DEQUANTIZE", {}, {I8({1}, {3}).Quantized(0.5)}, F16({1}, {1.5})},
    {"MiddleAxis", "DEQUANTIZE", {}, {I8({2, 2, 2}, Iota(8)).PerChannel({1, 10}, 1, {0, 1})},
     F32({2, 2, 2}, {1, 2, 20, 30, 5, 6, 60, 70})},
    {"ChannelsAcrossBlocks", "DEQUANTIZE", {},
     {I8({3, 100}).PerChannel({1, 2, 4}, 0, {-4, -2, -1})}, F32({3, 100}, Iota(300, 4, 0))},
    {"Blockwise", "DEQUANTIZE", {}, {kNibbles.Blockwise(2, {kBlockScales})},
     F32({2, 4}, {1, 2, 6, 8, -4, -8, -24, -32})},
    {"ShortLastBlock", "DEQUANTIZE", {},
     {kNibbles.Blockwise(3, {kBlockScales, I32({2, 2}, {1, 0, 0, -4}).Constant()})},
     F32({2, 4}, {0, 1, 2, 8, -4, -8, -12, 0})},
    {"SeveralAxes", "DEQUANTIZE", {},
     {I8({2, 2, 2}, Iota(8)).Constant().Blockwise(0, {kBlockScales}, {0, 2})},
     F32({2, 2, 2}, {1, 4, 3, 8, 20, 48, 28, 64})},
    {"TooFewScales", "DEQUANTIZE", {}, {kNibbles.Blockwise(1, {kBlockScales})},
     Fails("needs 8 scales", {F32({2, 4})})},
    {"BadAxis", "DEQUANTIZE", {}, {kNibbles.Blockwise(0, {kBlockScales}, {2})},
     Fails("do not fit", {F32({2, 4})})},
    {"WithoutScale", "DEQUANTIZE", {}, {I8({1})}, Fails("has no scale", {F32({1})})},
});

const OpCases kSteps("Steps", {
    {"FakeQuantMovesItsRange", "FAKE_QUANT", Range(-0.8, 2.2, 2), {F32({4}, {-5, 0.4, 0.6, 5})},
     F32({4}, {-1, 0, 1, 2})},
    {"FakeQuantNarrow", "FAKE_QUANT", Range(-2, 2, 2, true), {F32({3}, {-5, 0.9, 1.1})},
     F32({3}, {-2, 0, 2})},
    {"FakeQuantBits", "FAKE_QUANT", Range(0, 1, 40), {F32({1})}, Fails("num_bits 40")},
    {"FakeQuantNoRange", "FAKE_QUANT", Range(1, 1, 8), {F32({1})}, Fails("is no range")},
    {"Buckets", "BUCKETIZE", Boundaries({0, 10, 10}), {F32({4}, {-1, 0, 9.5, 10})},
     I32({4}, {0, 1, 1, 3})},
    {"NoBoundaries", "BUCKETIZE", {}, {I64({1}, {5})}, I32({1}, {0})},
    {"UnsortedBoundaries", "BUCKETIZE", Boundaries({1, 0}), {I32({1})}, Fails("not sorted")},
});
// clang-format on

// The tuned path may round a tie either way.
TEST(QuantizeReference, RoundsTiesAwayFromZero) {
  const Literal reals = F32({4}, {0.5, -2.5, 0.5 - 0x1p-25, NAN});
  const Literal steps = I16({4}, {1, -3, 0, 0}).Quantized(1);
  const ModelFile file = ModelOf({"", "QUANTIZE", {}, {reals}, steps});
  ExpectOutputs(RunModel(file, {reals}, Backend::kReference), {steps});
}

}  // namespace
}  // namespace flatrun::test
