#include <gtest/gtest.h>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const Literal kGrid = F32({2, 3}, Iota(6));
const Literal kLine = I32({3}, {1, 2, 3});

OpOptions Mirror(const char* mode) { return {"MirrorPadOptions", {{"mode", mode}}}; }
OpOptions Along(int axis) { return {"ConcatenationOptions", {{"axis", axis}}}; }
OpOptions Pack(int count, int axis) {
  return {"PackOptions", {{"values_count", count}, {"axis", axis}}};
}
OpOptions HloPad(int low, int high, int interior) {
  return {"StablehloPadOptions",
          {{"edge_padding_low", Ints{low}},
           {"edge_padding_high", Ints{high}},
           {"interior_padding", Ints{interior}}}};
}
const OpOptions kInTwo = {"SplitOptions", {{"num_splits", 2}}};
const OpOptions kTwoSizes = {"SplitVOptions", {{"num_splits", 2}}};
const OpOptions kStepsInRows = {"ReverseSequenceOptions", {{"seq_dim", 1}, {"batch_dim", 0}}};

// clang-format off
const OpCases kPad("Padding", {
    {"Zeros", "PAD", {}, {F32({1, 2}, {1, 2}), I32({2, 2}, {1, 0, 0, 1})},
     F32({2, 3}, {0, 0, 0, 1, 2, 0})},
    {"ZeroPoint", "PAD", {}, {I8({1}, {9}).Quantized(1, -3), I64({1, 2}, {1, 1})},
     I8({3}, {-3, 9, -3}).Quantized(1, -3)},
    {"Empty", "FlexPad", {}, {C64({0}), I32({1, 2}, {1, 0})}, C64({1})},
    {"Value", "PADV2", {}, {kLine, I32({1, 2}, {0, 2}), I32({}, {7})}, I32({5}, {1, 2, 3, 7, 7})},
    {"Strings", "FlexPadV2", {}, {Strings({1}, {"a"}), I32({1, 2}, {1, 0}), Strings({}, {"-"})},
     Strings({2}, {"-", "a"})},
    {"Negative", "PAD", {}, {kLine, I32({1, 2}, {-1, 0})}, Fails("holds -1")},
    {"OtherRank", "PAD", {}, {kGrid, I32({1, 2})}, Fails("must have the shape [2,2]")},
    {"ValueOfOtherType", "PADV2", {}, {kLine, I32({1, 2}), F32({})}, Fails("same type")},
    {"Dilate", "DILATE", {}, {kLine, I32({1}, {2}), I32({}, {9})}, I32({5}, {1, 9, 2, 9, 3})},
    {"DilateByZero", "DILATE", {}, {kLine, I32({1}, {0}), I32({})}, Fails("must be positive")},
    {"HloCuts", "STABLEHLO_PAD", HloPad(-1, 1, 1), {kLine, I32({}, {9})},
     I32({5}, {9, 2, 9, 3, 9})},
    {"HloCutsAll", "STABLEHLO_PAD", HloPad(-4, 3, 0), {kLine, I32({}, {9})}, I32({2}, {9, 9})},
    {"Reflect", "MIRROR_PAD", Mirror("REFLECT"), {kGrid, I32({2, 2}, {1, 0, 0, 2})},
     F32({3, 5}, {4, 5, 6, 5, 4, 1, 2, 3, 2, 1, 4, 5, 6, 5, 4})},
    {"Symmetric", "MIRROR_PAD", Mirror("SYMMETRIC"), {kLine, I32({1, 2}, {3, 1})},
     I32({7}, {3, 2, 1, 1, 2, 3, 3})},
    {"ReflectTooFar", "MIRROR_PAD", Mirror("REFLECT"), {kLine, I32({1, 2}, {3, 0})},
     Fails("too short to mirror")},
    {"SpaceToBatch", "SPACE_TO_BATCH_ND", {}, {kGrid, I32({1}, {2}), I32({1, 2}, {1, 0})},
     F32({4, 2}, {0, 2, 0, 5, 1, 3, 4, 6})},
    {"BatchToSpace", "BATCH_TO_SPACE_ND", {},
     {F32({4, 2}, {0, 2, 0, 5, 1, 3, 4, 6}), I32({1}, {2}), I32({1, 2}, {1, 0})}, kGrid},
    {"BlockOfZero", "SPACE_TO_BATCH_ND", {}, {kGrid, I32({1}, {0}), I32({1, 2})},
     Fails("do not fit")},
    {"OddBatch", "BATCH_TO_SPACE_ND", {}, {kGrid, I32({1}, {3}), I32({1, 2})}, Fails("do not fit")},
});

const OpCases kJoin("JoinAndSplit", {
    {"Columns", "CONCATENATION", Along(-1),
     {F32({2, 1}, {1, 4}), F32({2, 0}), F32({2, 2}, {2, 3, 5, 6})}, kGrid},
    {"Scalars", "CONCATENATION", {}, {I32({}, {1}), I32({}, {2}), I32({}, {3})}, kLine},
    {"OddNibbles", "CONCATENATION", {}, {I4({1}, {-1}), I4({2}, {2, -3})}, I4({3}, {-1, 2, -3})},
    {"Rescaled", "CONCATENATION", {},
     {U8({1}, {10}).Quantized(1, 0), U8({2}, {14, 250}).Quantized(2, 10)},
     U8({3}, {10, 8, 255}).Quantized(1, 0)},
    {"Misfit", "CONCATENATION", Along(0), {kGrid, F32({2, 2})}, Fails("cannot be joined")},
    {"MixedTypes", "CONCATENATION", {}, {kLine, F32({1})}, Fails("same type")},
    {"Activation", "CONCATENATION",
     {"ConcatenationOptions", {{"fused_activation_function", "RELU"}}}, {kGrid},
     Fails("fused activation RELU")},
    {"Hlo", "STABLEHLO_CONCATENATE", {"StablehloConcatenateOptions", {{"dimension", 1}}},
     {F32({2, 2}, {1, 2, 4, 5}), F32({2, 1}, {3, 6})}, kGrid},
    {"Pack", "PACK", Pack(2, -1), {Strings({2}, {"a", "b"}), Strings({2}, {"c", ""})},
     Strings({2, 2}, {"a", "c", "b", ""})},
    {"PackOtherCount", "PACK", Pack(3, 0), {kLine, kLine}, Fails("values_count is 3")},
    {"Split", "SPLIT", kInTwo, {I32({}, {0}), kGrid},
     {F32({1, 3}, {1, 2, 3}), F32({1, 3}, {4, 5, 6})}},
    {"SplitUnevenly", "SPLIT", kInTwo, {I32({}, {1}), kGrid},
     Fails("2 equal parts", {F32({}), F32({})})},
    {"SplitInNone", "SPLIT", {}, {I32({}, {1}), kGrid}, Fails("1 outputs for 0 parts")},
    {"Sizes", "SPLIT_V", kTwoSizes, {kGrid, I32({2}, {-1, 1}), I32({}, {-1})},
     {F32({2, 2}, {1, 2, 4, 5}), F32({2, 1}, {3, 6})}},
    {"SizesTooLarge", "SPLIT_V", kTwoSizes, {kGrid, I32({2}, {-1, 4}), I32({}, {1})},
     Fails("do not add up", {F32({}), F32({})})},
    {"Unpack", "UNPACK", {"UnpackOptions", {{"num", 3}, {"axis", 1}}}, {kGrid},
     {F32({2}, {1, 4}), F32({2}, {2, 5}), F32({2}, {3, 6})}},
    {"UnpackOtherCount", "UNPACK", {"UnpackOptions", {{"num", 1}}}, {kGrid},
     Fails("1 outputs for 2 parts")},
});

const OpCases kReorder("Reorder", {
    {"Sequences", "REVERSE_SEQUENCE", kStepsInRows, {kGrid, I32({2}, {2, 3})},
     F32({2, 3}, {2, 1, 3, 6, 5, 4})},
    {"SequenceTooLong", "REVERSE_SEQUENCE", kStepsInRows, {kGrid, I32({2}, {0, 4})},
     Fails("holds 4")},
    {"SequenceAlongBatch", "REVERSE_SEQUENCE", {}, {kGrid, I32({2})}, Fails("same axis")},
    {"Roll", "FlexRoll", {}, {kGrid, I32({2}, {1, -4}), I32({2}, {0, -1})},
     F32({2, 3}, {5, 6, 4, 2, 3, 1})},
    {"RollTwice", "FlexRoll", {}, {kLine, I64({2}, {1, 1}), I32({2}, {0, 0})}, I32({3}, {2, 3, 1})},
    {"Diag", "MATRIX_DIAG", {}, {I8({2, 2}, Iota(4))}, I8({2, 2, 2}, {1, 0, 0, 2, 3, 0, 0, 4})},
    {"DiagOfScalar", "MATRIX_DIAG", {}, {I8({})}, Fails("rank 1 or more")},
    {"SetDiag", "MATRIX_SET_DIAG", {}, {kGrid, F32({2}, {8, 9})}, F32({2, 3}, {8, 2, 3, 4, 9, 6})},
    {"SetLongDiag", "MATRIX_SET_DIAG", {}, {kGrid, F32({3})}, Fails("must have the shape [2]")},
    {"LowerTriangle", "FlexMatrixBandPart", {}, {kGrid, I32({}, {-1}), I32({}, {0})},
     F32({2, 3}, {1, 0, 0, 4, 5, 0})},
    {"TallBand", "FlexMatrixBandPart", {}, {I32({4, 2}, Iota(8)), I64({}, {1}), I64({}, {-1})},
     I32({4, 2}, {1, 2, 3, 4, 0, 6, 0, 0})},
});
// clang-format on

// Runs of every length take different loops.
TEST(Mover, CopiesRunsOfEveryLength) {
  for (const int length : {1, 2, 3, 4, 7, 8, 15, 16, 17, 33, 256, 257}) {
    Numbers values, swapped;
    for (int i = 0; i < 2 * length; ++i) {
      values.push_back(i % 251);
      swapped.push_back((i + length) % (2 * length) % 251);
    }
    ExpectOp(
        {"", "REVERSE_V2", {}, {U8({2, length}, values), I32({1}, {0})}, U8({2, length}, swapped)});
  }
}

}  // namespace
}  // namespace flatrun::test
