#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const Literal kGrid = F32({2, 3}, Iota(6));

OpOptions NewShape(const Ints& dims) { return {"ReshapeOptions", {{"new_shape", dims}}}; }
OpOptions SqueezeDims(const Ints& axes) { return {"SqueezeOptions", {{"squeeze_dims", axes}}}; }

// clang-format off
const OpCases kReshape("Reshape", {
    {"ByInput", "RESHAPE", {}, {kGrid, I32({2}, {3, -1})}, F32({3, 2}, Iota(6))},
    {"ByOptions", "RESHAPE", NewShape({1, 6}), {kGrid}, F32({1, 6}, Iota(6))},
    {"InputOverOptions", "RESHAPE", NewShape({1, 6}), {kGrid, I64({1}, {6})}, F32({6}, Iota(6))},
    {"OldScalar", "RESHAPE", NewShape({0}), {I8({1}, {7})}, I8({}, {7})},
    {"ZeroAndOpen", "RESHAPE", NewShape({2, 0, -1}), {F32({1, 4, 0})}, F32({2, 0, 2})},
    {"OpenBecomesZero", "RESHAPE", NewShape({-1, 5}), {F32({3, 0})}, F32({0, 5})},
    {"Strings", "RESHAPE", NewShape({2, 1}), {Strings({2}, {"a", "bc"})},
     Strings({2, 1}, {"a", "bc"})},
    {"Nibbles", "RESHAPE", NewShape({3, 1}), {I4({3}, {-8, 0, 7})}, I4({3, 1}, {-8, 0, 7})},
    {"OtherCount", "RESHAPE", NewShape({4, -1}), {kGrid}, Fails("cannot be reshaped to [4,-1]")},
    {"TwoOpen", "RESHAPE", NewShape({-1, -1}), {kGrid}, Fails("negative dimension")},
    {"RankNine", "RESHAPE", NewShape(Ints(9, 1)), {F32({1})}, Fails("more than 8")},
    {"Flex", "FlexReshape", {}, {kGrid, I32({1}, {-1})}, F32({6}, Iota(6))},
    {"AsDeclared", "STABLEHLO_RESHAPE", {}, {kGrid}, F32({3, 1, 2}, Iota(6))},
    {"SqueezeAll", "SQUEEZE", {}, {I32({1, 2, 1}, {4, 5})}, I32({2}, {4, 5})},
    {"SqueezeLast", "SQUEEZE", SqueezeDims({-1}), {I32({1, 2, 1}, {4, 5})}, I32({1, 2}, {4, 5})},
    {"SqueezeLongAxis", "SQUEEZE", SqueezeDims({1}), {kGrid}, Fails("is not 1 long")},
    {"SqueezeNineAxes", "SQUEEZE", SqueezeDims(Ints(9, 0)), {F32({1})}, Fails("more than 8")},
    {"ExpandAtEnd", "EXPAND_DIMS", {}, {kGrid, I32({}, {-1})}, F32({2, 3, 1}, Iota(6))},
    {"ExpandPastEnd", "EXPAND_DIMS", {}, {kGrid, I32({}, {3})}, Fails("axis 3")},
    {"Identity", "FlexIdentity", {}, {kGrid}, kGrid},
    {"Densify", "DENSIFY", {},
     {F32({2, 2}, {5, 6}).Sparse({0, 1}, {}, {{2}, {0, {0, 1, 2}, {1, 0}}})},
     F32({2, 2}, {0, 5, 6, 0})},
    {"BitsOfFloat", "BITCAST", {}, {F32({1}, {1})}, I32({1}, {0x3f800000})},
    {"BitsNarrower", "BITCAST", {}, {I16({1}, {0x0102})}, U8({1, 2}, {2, 1})},
    {"BitsWider", "BITCAST", {}, {U8({1, 2}, {2, 1})}, I16({1}, {0x0102})},
    {"BitsTooFew", "BITCAST", {}, {U8({3})}, Fails("cannot be read as int16", {I16({1})})},
});

const OpCases kFacts("ShapeFacts", {
    {"Shape", "SHAPE", {"ShapeOptions", {{"out_type", Type::kInt64}}}, {kGrid}, I64({2}, {2, 3})},
    {"ShapeOfScalar", "SHAPE", {}, {F32({})}, I32({0})},
    {"ShapeAsFloats", "SHAPE", {}, {kGrid}, Fails("must be int32")},
    {"Rank", "RANK", {}, {kGrid}, I32({}, {2})},
    {"Size", "FlexSize", {}, {kGrid}, I64({}, {6})},
    {"Broadcast", "BROADCAST_ARGS", {}, {I32({3}, {2, 1, 0}), I32({2}, {5, 1})},
     I32({3}, {2, 5, 0})},
    {"NoBroadcast", "BROADCAST_ARGS", {}, {I32({1}, {2}), I32({1}, {3})},
     Fails("do not broadcast")},
});

const OpCases kFill("Fill", {
    {"Floats", "FILL", {}, {I32({2}, {1, 3}), F32({}, {2.5})}, F32({1, 3}, {2.5, 2.5, 2.5})},
    {"Nibbles", "FILL", {}, {I64({1}, {3}), I4({}, {-3})}, I4({3}, {-3, -3, -3})},
    {"Strings", "FlexFill", {}, {I32({1}, {2}), Strings({}, {"x"})}, Strings({2}, {"x", "x"})},
    {"Negative", "FILL", {}, {I32({1}, {-2}), I32({})}, Fails("negative dimension")},
    {"TooLarge", "FILL", {}, {I32({2}, {65536, 65536}), I32({})}, Fails("more than 2147483647")},
    {"TwoValues", "FILL", {}, {I32({1}, {2}), I32({2})}, Fails("single value")},
    {"Zeros", "ZEROS_LIKE", {}, {kGrid}, F32({2, 3})},
    {"ZeroPoints", "ZEROS_LIKE", {}, {I8({2}).Quantized(1, -5)},
     I8({2}, {-5, -5}).Quantized(1, -5)},
    {"RangeUp", "RANGE", {}, {I32({}, {1}), I32({}, {8}), I32({}, {3})}, I32({3}, {1, 4, 7})},
    {"RangeDown", "RANGE", {}, {F32({}, {1}), F32({}, {0}), F32({}, {-0.5})}, F32({2}, {1, 0.5})},
    {"RangeEmpty", "RANGE", {}, {I32({}, {4}), I32({}, {4}), I32({}, {-1})}, I32({0})},
    {"RangeOfAllInt64", "RANGE", {},
     {I64({}, {INT64_MIN}), I64({}, {INT64_MAX}), I64({}, {INT64_MAX})},
     I64({3}, {INT64_MIN, -1, INT64_MAX - 1})},
    {"RangeStandsStill", "RANGE", {}, {I32({}, {0}), I32({}, {1}), I32({}, {0})},
     Fails("do not lead")},
    {"RangeWrongWay", "RANGE", {}, {F32({}, {0}), F32({}, {1}), F32({}, {-1})},
     Fails("do not lead")},
    {"RangeEndless", "RANGE", {}, {F32({}, {0}), F32({}, {1e30}), F32({}, {1e-30})},
     Fails("more than")},
    {"Iota", "STABLEHLO_IOTA", {"StablehloIotaOptions", {{"iota_dimension", 1}}}, {},
     F32({2, 2, 2}, {0, 0, 1, 1, 0, 0, 1, 1})},
});
// clang-format on

}  // namespace
}  // namespace flatrun::test
