#include <utility>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const Literal kGrid = F32({2, 3}, Iota(6));
const Literal kLine = I32({5}, Iota(5, 0));
const Literal kTransposed = F32({3, 2}, {1, 4, 2, 5, 3, 6});

Literal List(const Numbers& values) { return I32({static_cast<int>(values.size())}, values); }
OpOptions Masks(OptionFields fields) { return {"StridedSliceOptions", std::move(fields)}; }
OpOptions HloSlice(const Ints& start, const Ints& limit, const Ints& strides) {
  return {"StablehloSliceOptions",
          {{"start_indices", start}, {"limit_indices", limit}, {"strides", strides}}};
}

// clang-format off
const OpCases kTranspose("Transpose", {
    {"Matrix", "TRANSPOSE", {}, {kGrid, List({-1, 0})}, kTransposed},
    {"Strings", "TRANSPOSE", {}, {Strings({2, 2}, {"a", "bb", "", "d"}), List({1, 0})},
     Strings({2, 2}, {"a", "", "bb", "d"})},
    {"Nibbles", "TRANSPOSE", {}, {I4({2, 3}, {1, -2, 3, -4, 5, -6}), List({1, 0})},
     I4({3, 2}, {1, -4, -2, 5, 3, -6})},
    {"RankEight", "FlexTranspose", {},
     {I8({2, 1, 1, 2, 1, 1, 1, 2}, Iota(8, 0)), List({7, 6, 5, 4, 3, 2, 1, 0})},
     I8({2, 1, 1, 1, 2, 1, 1, 2}, {0, 4, 2, 6, 1, 5, 3, 7})},
    {"EmptyAndHuge", "TRANSPOSE", {}, {F32({1 << 30, 0}), List({1, 0})}, F32({0, 1 << 30})},
    {"RepeatedAxis", "TRANSPOSE", {}, {kGrid, List({0, 0})}, Fails("names axis 0 twice")},
    {"TooFewAxes", "TRANSPOSE", {}, {kGrid, List({0})}, Fails("no permutation")},
    {"Hlo", "STABLEHLO_TRANSPOSE", {"StablehloTransposeOptions", {{"permutation", Ints{1, 0}}}},
     {kGrid}, kTransposed},
    {"ReverseRows", "REVERSE_V2", {}, {kGrid, List({-1})}, F32({2, 3}, {3, 2, 1, 6, 5, 4})},
    {"ReverseBoth", "FlexReverseV2", {}, {kGrid, List({0, 1})}, F32({2, 3}, Iota(6, 6, -1))},
    {"SpaceToDepth", "SPACE_TO_DEPTH", {"SpaceToDepthOptions", {{"block_size", 2}}},
     {U8({1, 2, 4, 1}, Iota(8))}, U8({1, 1, 2, 4}, {1, 2, 5, 6, 3, 4, 7, 8})},
    {"DepthToSpace", "DEPTH_TO_SPACE", {"DepthToSpaceOptions", {{"block_size", 2}}},
     {U8({1, 1, 2, 4}, {1, 2, 5, 6, 3, 4, 7, 8})}, U8({1, 2, 4, 1}, Iota(8))},
    {"NoBlockSize", "SPACE_TO_DEPTH", {}, {U8({1, 2, 2, 1})}, Fails("block_size 0")},
    {"HugeBlock", "DEPTH_TO_SPACE", {"DepthToSpaceOptions", {{"block_size", 65536}}},
     {U8({1, 1, 1, 4})}, Fails("does not divide")},
});

const OpCases kRepeat("Repeat", {
    {"Tile", "TILE", {}, {I16({2, 1}, {1, 2}), List({2, 2})},
     I16({4, 2}, {1, 1, 2, 2, 1, 1, 2, 2})},
    {"TileNone", "FlexTile", {}, {kGrid, List({0, 1})}, F32({0, 3})},
    {"TileNegative", "TILE", {}, {F32({0}), List({-1})}, Fails("may not be negative")},
    {"TileTooLarge", "TILE", {}, {kGrid, List({1 << 30, 1 << 30})}, Fails("more than")},
    {"Broadcast", "BROADCAST_TO", {}, {I64({2, 1}, {1, 2}), List({2, 2, 2})},
     I64({2, 2, 2}, {1, 1, 2, 2, 1, 1, 2, 2})},
    {"BroadcastToLowerRank", "FlexBroadcastTo", {}, {kGrid, List({3})},
     Fails("does not broadcast")},
    {"InDim", "STABLEHLO_BROADCAST_IN_DIM",
     {"StablehloBroadcastInDimOptions", {{"broadcast_dimensions", Ints{0}}}}, {F32({2}, {1, 2})},
     F32({2, 2}, {1, 1, 2, 2})},
});

const OpCases kSlice("Slice", {
    {"ToTheEnd", "SLICE", {}, {kGrid, List({0, 1}), List({2, -1})}, F32({2, 2}, {2, 3, 5, 6})},
    {"EmptyAtTheEnd", "FlexSlice", {}, {kLine, List({5}), List({-1})}, I32({0})},
    {"PastTheEnd", "SLICE", {}, {kLine, List({3}), List({3})}, Fails("reach outside")},
    {"BeforeTheStart", "SLICE", {}, {kLine, List({-1}), List({1})}, Fails("reach outside")},
    {"Hlo", "STABLEHLO_SLICE", HloSlice({1}, {4}, {2}), {kLine}, I32({2}, {1, 3})},
    {"HloStandsStill", "STABLEHLO_SLICE", HloSlice({1}, {4}, {0}), {kLine}, Fails("does not fit")},
    {"Clamped", "STRIDED_SLICE", {}, {kLine, List({-99}), List({99}), List({2})},
     I32({3}, {0, 2, 4})},
    {"Backwards", "STRIDED_SLICE", Masks({{"end_mask", 1}}),
     {kLine, List({-2}), List({4}), List({-2})}, I32({2}, {3, 1})},
    {"BeginMask", "STRIDED_SLICE", Masks({{"begin_mask", 1}}),
     {kLine, List({3}), List({2}), List({1})}, I32({2}, {0, 1})},
    {"Offset", "STRIDED_SLICE", Masks({{"offset", true}, {"end_mask", 1}}),
     {kLine, List({1}), List({2}), List({1})}, I32({2}, {1, 2})},
    {"OffsetNeverWraps", "STRIDED_SLICE", Masks({{"offset", true}}),
     {kLine, List({2}), List({-3}), List({-1})}, I32({3}, {2, 1, 0})},
    {"EllipsisAndIndex", "STRIDED_SLICE", Masks({{"ellipsis_mask", 1}, {"shrink_axis_mask", 2}}),
     {kGrid, List({0, -1}), List({0, 0}), List({1, 1})}, F32({2}, {3, 6})},
    {"NewAxis", "STRIDED_SLICE", Masks({{"new_axis_mask", 2}}),
     {kGrid, List({1, 0}), List({2, 0}), List({1, 1})}, F32({1, 1, 3}, {4, 5, 6})},
    {"ExtremeBounds", "STRIDED_SLICE", {},
     {kLine, I64({1}, {INT64_MAX}), I64({1}, {INT64_MIN}), I64({1}, {INT64_MIN})}, I32({1}, {4})},
    {"StrideZero", "STRIDED_SLICE", {}, {kLine, List({0}), List({1}), List({0})}, Fails("holds 0")},
    {"IndexOutside", "STRIDED_SLICE", Masks({{"shrink_axis_mask", 1}}),
     {kLine, List({5}), List({6}), List({1})}, Fails("index 5 is outside")},
    {"TooManyIndices", "STRIDED_SLICE", {}, {kLine, List({0, 0}), List({1, 1}), List({1, 1})},
     Fails("more indices")},
    {"FlexIndexIgnoresMask", "FlexStridedSlice",
     FlexAttributes("StridedSlice", {{"begin_mask", 1}, {"shrink_axis_mask", 1}}),
     {kLine, List({2}), List({3}), List({1})}, I32({}, {2})},
    {"FlexDamaged", "FlexStridedSlice", CustomBytes({1, 2, 3}),
     {kLine, List({2}), List({3}), List({1})}, Fails("not a valid FlexBuffer")},
    {"Dynamic", "STABLEHLO_DYNAMIC_SLICE",
     {"StablehloDynamicSliceOptions", {{"slice_sizes", Ints{1, 2}}}},
     {kGrid, I32({}, {1}), I32({}, {9})}, F32({1, 2}, {5, 6})},
    {"Update", "DYNAMIC_UPDATE_SLICE", {}, {kGrid, F32({2, 1}, {8, 9}), List({-4, 1})},
     F32({2, 3}, {1, 8, 3, 4, 9, 6})},
    {"UpdateHlo", "STABLEHLO_DYNAMIC_UPDATE_SLICE", {}, {kLine, List({8, 9}), I32({}, {4})},
     I32({5}, {0, 1, 2, 8, 9})},
    {"UpdateFlex", "FlexXlaDynamicUpdateSlice", {}, {kLine, List({8, 9}), List({4})},
     I32({5}, {0, 1, 2, 8, 9})},
    {"UpdateTooLarge", "DYNAMIC_UPDATE_SLICE", {}, {kLine, I32({6}), List({0})},
     Fails("does not fit")},
});
// clang-format on

}  // namespace
}  // namespace flatrun::test
