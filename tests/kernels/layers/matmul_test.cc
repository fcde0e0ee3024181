#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

OpOptions Dense(const OptionFields& fields) { return {"FullyConnectedOptions", fields}; }

// Row r holds r, r + 1, ..., so its product with ones is r * columns + (0 + 1 + ...).
Numbers Ramps(int rows, int columns) {
  Numbers values;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) values.push_back(row + column);
  }
  return values;
}

// Row r of the 4x32 weights is r + 1 in the first tile, and -2 in the second.
Literal Shuffled() {
  Numbers stored(128, 254);
  for (int i = 0; i < 64; ++i) stored[i] = 1 + (i >> 4);
  return U8({4, 32}, stored).Quantized(1, 128);
}

const Literal kWeights = F32({2, 2}, {10, 1, -1, 0});
const Literal kPair = F32({1, 2}, {1, -1});
const Literal kByteRow = U8({1, 32}, Numbers(32, 129)).Quantized(1, 128);

const OpCases kFullyConnected(
    "FullyConnected",
    {
        {"CutsTheInputIntoRows",
         "FULLY_CONNECTED",
         {},
         {F32({4}, Iota(4)), kWeights, F32({2}, {0, 5})},
         F32({2, 2}, {12, 4, 34, 2})},
        {"KeepsDims",
         "FULLY_CONNECTED",
         Dense({{"keep_num_dims", true}, {"fused_activation_function", "RELU"}}),
         {F32({2, 1, 2}, Iota(4)), kWeights, Absent()},
         F32({2, 1, 2}, {12, 0, 34, 0})},
        {"Tanh",
         "FULLY_CONNECTED",
         Dense({{"fused_activation_function", "TANH"}}),
         {kPair, kWeights},
         F32({1, 2}, {1, -0.7615942})},
        {"SignBit",
         "FULLY_CONNECTED",
         Dense({{"fused_activation_function", "SIGN_BIT"}}),
         {kPair, kWeights},
         F32({1, 2}, {0, 1})},
        {"SeveralBlocksOfWeights",
         "FULLY_CONNECTED",
         {},
         {F16({1, 1001}, Numbers(1001, 1. / 1024)), F16({27, 1001}, Ramps(27, 1001))},
         F16({1, 27}, Iota(27, 500500. / 1024, 1001. / 1024))},
        {"NothingToSum",
         "FULLY_CONNECTED",
         {},
         {F32({2, 0}), F32({2, 0}), F32({2}, {1, 2})},
         F32({2, 2}, {1, 2, 1, 2})},
        {"Int8",
         "FULLY_CONNECTED",
         {},
         {I8({1, 2}, {3, 7}).Quantized(0.5, -1), I8({2, 2}, {1, 2, -3, 1}).PerChannel({1, 2}),
          I32({2}, {4, 1})},
         I8({1, 2}, {58, -2}).Quantized(0.25, 10)},
        {"OldUInt8WeightsAreSigned",
         "FULLY_CONNECTED",
         {},
         {kPair, U8({1, 2}, {250, 4}).Quantized(0.5)},
         F32({1, 1}, {-5}).Within(0.05)},
        {"Int2",
         "FULLY_CONNECTED",
         {},
         {kPair, Of(Type::kInt2, {2, 2}, {1, -2, -1, 0}).PerChannel({1, 4})},
         F32({1, 2}, {3, -4}).Within(0.05)},
        {"Blockwise",
         "FULLY_CONNECTED",
         {},
         {F32({1, 4}, {1, 1, 1, 1}),
          I4({2, 4}, {1, 2, 3, 4, -1, -2, -3, -4}).Blockwise(2, {F16({2, 2}, {1, 2, 4, 8})})},
         F32({1, 2}, {17, -68}).Within(0.05)},
        {"Sparse",
         "FULLY_CONNECTED",
         {},
         {kPair, F32({2, 2}, {5, 7}).Sparse({0, 1}, {}, {{2}, {0, {0, 1, 2}, {1, 0}}})},
         F32({1, 2}, {-5, 7})},
        {"Shuffled",
         "FULLY_CONNECTED",
         Dense({{"weights_format", "SHUFFLED4x16INT8"}}),
         {kByteRow, Shuffled(), I32({4})},
         {I16({1, 4}, {-16, 0, 16, 32}).Quantized(1), U8({1, 32})}},
        {"PartOfATile",
         "FULLY_CONNECTED",
         Dense({{"weights_format", 1}}),
         {kByteRow, U8({3, 32}).Quantized(1)},
         Fails("whole tiles", {kByteRow, kByteRow})},
        {"UnknownFormat",
         "FULLY_CONNECTED",
         Dense({{"weights_format", 2}}),
         {kPair, kWeights},
         Fails("format 2 is unknown")},
        {"PartOfARow", "FULLY_CONNECTED", {}, {F32({3}), kWeights}, Fails("do not fit input")},
        {"KeptDimsDiffer",
         "FULLY_CONNECTED",
         Dense({{"keep_num_dims", true}}),
         {F32({4}), kWeights},
         Fails("do not fit input")},
        {"TwoOutputs",
         "FULLY_CONNECTED",
         {},
         {kPair, kWeights},
         Fails("has 2 outputs, not 1", {kPair, kPair})},
    });

OpOptions Adjoint(bool x, bool y) { return {"BatchMatMulOptions", {{"adj_x", x}, {"adj_y", y}}}; }

const Literal kSquare = F32({2, 2}, Iota(4));

const OpCases kBatchMatMul(
    "BatchMatMul",
    {
        {"Plain", "BATCH_MATMUL", {}, {kSquare, kWeights}, F32({2, 2}, {8, 1, 26, 3})},
        {"AdjointLeft",
         "BATCH_MATMUL",
         Adjoint(true, false),
         {kSquare, kWeights},
         F32({2, 2}, {7, 1, 16, 2})},
        {"AdjointRight",
         "BATCH_MATMUL",
         Adjoint(false, true),
         {kSquare, kWeights},
         F32({2, 2}, {12, -1, 34, -3})},
        {"ManyColumns",
         "BATCH_MATMUL",
         {},
         {F32({1, 3}, {1, 1, 1}), F32({3, 23}, Ramps(3, 23))},
         F32({1, 23}, Iota(23, 3, 3))},
        {"BothBroadcast",
         "BATCH_MATMUL",
         {},
         {F32({2, 1, 1, 1}, {1, 2}), F32({3, 1, 1}, {10, 20, 30})},
         F32({2, 3, 1, 1}, {10, 20, 30, 20, 40, 60})},
        {"TwoInt8SidesToFloat",
         "BATCH_MATMUL",
         {},
         {I8({1, 2}, {2, 6}).Quantized(0.5), I8({2, 1}, {1, -3}).Quantized(0.25)},
         F32({1, 1}, {-2})},
        {"NothingToSum", "BATCH_MATMUL", {}, {F32({2, 0}), F32({0, 1})}, F32({2, 1}, {0, 0})},
        {"ZeroPointsOnBothSides",
         "BATCH_MATMUL",
         {},
         {I8({1, 2}, {3, 7}).Quantized(0.5, -1), I8({2, 1}, {6, 8}).Quantized(2, 5)},
         I8({1, 1}, {4}).Quantized(4, -3)},
        {"Int32IsTheRawSum",
         "BATCH_MATMUL",
         {},
         {I8({1, 2}, {100, 7}).Quantized(0.5, -1), I8({2, 1}, {100, 8})},
         I32({1, 1}, {10056})},
        {"DepthsDiffer", "BATCH_MATMUL", {}, {kSquare, kPair}, Fails("matrices that multiply")},
        {"BatchesDiffer",
         "BATCH_MATMUL",
         {},
         {F32({2, 1, 1}), F32({3, 1, 1})},
         Fails("do not broadcast")},
    });

}  // namespace
}  // namespace flatrun::test
