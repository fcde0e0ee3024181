// Sums of many equal terms, whose roundings in float all lean the same way.

#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

// A prime, so that it cannot be cut into equal parts.
constexpr int kLength = 100'003;
constexpr double kTerm = 0.1F, kTotal = kLength * kTerm, kTolerance = 2e-5;

Literal Filled(Ints dims, double value = kTerm) {
  int count = 1;
  for (const int dim : dims) count *= dim;
  return F32(std::move(dims), Numbers(count, value)).Within(0, kTolerance);
}

Literal Axis(int axis) { return I32({}, {1.0 * axis}).Constant(); }

void Expect(const char* op, OpOptions options, Literals inputs, const Literal& output) {
  SCOPED_TRACE(op);
  ExpectOp({"", op, std::move(options), std::move(inputs), output});
}

TEST(LongSums, Reductions) {
  Expect("MEAN", {}, {Filled({kLength, 3}), Axis(0)}, Filled({3}));
  Expect("SUM", {}, {Filled({2, kLength}), Axis(1)}, Filled({2}, kTotal));
  Expect("CUMSUM", {}, {Filled({kLength}), Axis(0)},
         F32({kLength}, Iota(kLength, kTerm, kTerm)).Within(0, kTolerance));
  Expect("REDUCE_WINDOW", {"ReduceWindowOptions", {{"reduce_function", "ADD"}}},
         {Filled({kLength}), F32({}), I64({1}, {kLength}).Constant(), I64({1}, {1}).Constant(),
          I64({1}, {1}).Constant()},
         Filled({1}, kTotal));
}

TEST(LongSums, ByIndex) {
  const Literal terms = Filled({kLength}), total = Filled({1}, kTotal);
  Expect("SEGMENT_SUM", {}, {terms, I32({kLength}).Constant()}, total);
  Expect("UNSORTED_SEGMENT_SUM", {}, {terms, I32({kLength}).Constant(), Axis(1)}, total);
  Expect("SCATTER_ND", {}, {I32({kLength, 1}), terms, I32({1}, {1}).Constant()}, total);
  Expect("EMBEDDING_LOOKUP_SPARSE", {},
         {I32({kLength}), I32({kLength, 2}), I32({2}, {1, 1}), terms, Filled({1, 1}, 1)},
         Filled({1, 1}, kTotal));
}

TEST(LongSums, Pools) {
  const OpOptions window = {"Pool2DOptions",
                            {{"padding", "VALID"},
                             {"stride_w", 1},
                             {"stride_h", 1},
                             {"filter_width", kLength},
                             {"filter_height", 1}}};
  for (const int places : {1, 2}) {
    for (const char* op : {"AVERAGE_POOL_2D", "L2_POOL_2D"}) {
      Expect(op, window, {Filled({1, 1, kLength + places - 1, 1})}, Filled({1, 1, places, 1}));
    }
  }
}

TEST(LongSums, Softmax) {
  Numbers logits(kLength, -17);
  logits[0] = 0;
  const double small = std::exp(-17.0), total = 1 + (kLength - 1) * small;
  Numbers shares(kLength, small / total);
  shares[0] = 1 / total;
  Expect("SOFTMAX", {"SoftmaxOptions", {{"beta", 1}}}, {F32({kLength}, logits)},
         F32({kLength}, shares).Within(0, 5 * kTolerance));
}

TEST(LongSums, Layers) {
  const OptionFields valid = {{"padding", "VALID"}, {"stride_w", 1}, {"stride_h", 1}};
  const Literal row = Filled({1, kLength}), total = Filled({1, 1}, kTotal);
  Expect("FULLY_CONNECTED", {}, {row, Filled({2, kLength}, 1)}, Filled({1, 2}, kTotal));
  Expect("BATCH_MATMUL", {}, {row, Filled({kLength, 2}, 1)}, Filled({1, 2}, kTotal));
  const Literals image = {Filled({1, kLength, 1, 1}), Filled({1, kLength, 1, 1}, 1)};
  Expect("CONV_2D", {"Conv2DOptions", valid}, image, Filled({1, 1, 1, 1}, kTotal));
  Expect("DEPTHWISE_CONV_2D", {"DepthwiseConv2DOptions", valid}, image,
         Filled({1, 1, 1, 1}, kTotal));
  Expect("RNN", {}, {row, Filled({1, kLength}, 1), F32({1, 1}), F32({1}), F32({1, 1}).Variable()},
         total);
}

}  // namespace
}  // namespace flatrun::test
