#include <cmath>
#include <string>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const Literal kText = Strings({1}, {"ab"});
const Literal kImage = F32({1, 2, 2, 1});
const Literal kOpenShape = I64({}, {-1});
const Literals kSparse = {I64({0}), I64({0}), I64({0}), F32({1, 1})};

OpOptions Replacing(const std::string& pattern, const char* rewrite) {
  return FlexAttributes("StaticRegexReplace", {{"pattern", pattern}, {"rewrite", rewrite}});
}

OpOptions Partitions(const Texts& types) {
  return FlexAttributes("RaggedTensorToTensor", {{"row_partition_types", types}});
}

OpOptions Beams(int64_t width) {
  return FlexAttributes("CTCBeamSearchDecoder", {{"beam_width", width}, {"top_paths", 1}});
}

// clang-format off
const OpCases kFlexRefusals("FlexRefusals", {
    {"TypeOfNeitherKernel", "FlexLog", {}, {I32({1})}, Fails("is int32, not one of")},
    {"ConcatWithoutValues", "FlexConcatV2", {}, {I32({}, {0})}, Fails("too few inputs")},
    {"ConcatAxisIsText", "FlexConcatV2", {}, {kText, kText}, Fails("must be an integer")},
    {"MatMulOfBatches", "FlexMatMul", {}, {F32({1, 1, 1}), F32({1, 1})}, Fails("rank 2")},
    {"WindowMissesTheInput", "FlexMaxPoolWithArgmax",
     FlexAttributes("MaxPoolWithArgmax", {{"ksize", Ints{1, 2, 2, 1}}, {"padding", "SAME"},
                    {"strides", Ints{1, 1, 1, 1}}, {"dilations", Ints{1, 9, 9, 1}}}),
     {kImage}, Fails("no dilations", {kImage, I64({1})})},
    {"WideNGram", "FlexStringNGrams",
     FlexAttributes("StringNGrams", {{"ngram_widths", Ints{1 << 30}}, {"pad_width", -1}}),
     {kText, I64({2}, {0, 1})}, Fails("wider than 1024", {kText, I64({2})})},
    {"ChannelsFirst", "FlexSpaceToDepth",
     FlexAttributes("SpaceToDepth", {{"block_size", 2}, {"data_format", "NCHW"}}), {kImage},
     Fails("has channels first")},
    {"BlockSizeDoesNotWrap", "FlexSpaceToDepth",
     FlexAttributes("SpaceToDepth", {{"block_size", (int64_t{1} << 32) + 2}}), {kImage},
     Fails("does not divide")},
    {"BiasOfAnotherLength", "FlexBiasAdd", {}, {kImage, F32({2})}, Fails("for each channel")},
    {"BackpropSizes", "FlexConv2DBackpropInput",
     FlexAttributes("Conv2DBackpropInput", {{"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"}}),
     {I32({4}, {1, 3, 3, 1}), F32({1, 1, 1, 1}), kImage}, Fails("no convolution of", {kImage})},
    {"TwoColours", "FlexRGBToHSV", {}, {F32({2})}, Fails("must have 3 channels")},
    {"DiagonalOutside", "FlexMatrixDiagPartV3", {}, {F32({2, 2}), I32({}, {2}), F32({})},
     Fails("are not all in")},
    {"NegativeBin", "FlexDenseBincount", {}, {I32({1}, {-1}), I32({}, {2}), I32({0})},
     Fails("below 0")},
    {"SplitsFall", "FlexRaggedTensorToTensor", Partitions({"ROW_SPLITS"}),
     {kOpenShape, I64({1}), I64({}), I64({3}, {0, 2, 1})}, Fails("must rise from 0")},
    {"SplitsPastTheValues", "FlexRaggedTensorToTensor", Partitions({"ROW_SPLITS"}),
     {kOpenShape, I64({1}), I64({}), I64({2}, {0, 2})}, Fails("must have 2 rows")},
    {"RowIdPastTheRows", "FlexRaggedTensorToTensor", Partitions({"FIRST_DIM_SIZE", "VALUE_ROWIDS"}),
     {kOpenShape, I64({1}), I64({}), I64({}, {1}), I64({1}, {1})}, Fails("must rise within")},
    {"PartitionIsMissing", "FlexRaggedTensorToTensor", Partitions({"ROW_SPLITS", "ROW_SPLITS"}),
     {kOpenShape, I64({1}), I64({}), I64({2}, {0, 1})}, Fails("do not describe")},
    {"SequenceTooLong", "FlexCTCGreedyDecoder", {}, {F32({1, 1, 2}), I32({1}, {2})},
     Fails("not in [0, 2)", kSparse)},
    {"NanLogit", "FlexCTCBeamSearchDecoder", Beams(2), {F32({1, 1, 2}, {0, NAN}), I32({1}, {1})},
     Fails("hold NaN", kSparse)},
    {"HugeBeam", "FlexCTCBeamSearchDecoder", Beams(int64_t{1} << 40),
     {F32({1, 1, 2}), I32({1}, {1})}, Fails("its beams", kSparse)},
    {"BadPattern", "FlexStaticRegexReplace", Replacing("(", ""), {kText}, Fails("missing )")},
    {"LongPattern", "FlexStaticRegexReplace", Replacing(std::string(20000, 'a'), ""), {kText},
     Fails("longer than 16384")},
    {"NoSuchGroup", "FlexStaticRegexReplace", Replacing("a", "\\1"), {kText},
     Fails("no valid rewrite")},
    {"UnfinishedEscape", "FlexStaticRegexReplace", Replacing("a", "x\\"), {kText},
     Fails("no valid rewrite")},
    // A backtracking engine would take 2^200 steps.
    {"NestedRepeats", "FlexStaticRegexFullMatch",
     FlexAttributes("StaticRegexFullMatch", {{"pattern", "(a+)+b"}}),
     {Strings({1}, {std::string(200, 'a')})}, Bool({1}, {0})},
    {"StrictDecoding", "FlexUnicodeDecode",
     FlexAttributes("UnicodeDecode", {{"input_encoding", "UTF-8"}, {"errors", "strict"}}),
     {Strings({1}, {"\xff"})}, Fails("not valid UTF-8", {I64({0}), I32({0})})},
    {"FillIsNoFlag", "FlexAsString", FlexAttributes("AsString", {{"fill", "n"}}), {I32({1})},
     Fails("no flag", {kText})},
});
// clang-format on

}  // namespace
}  // namespace flatrun::test
