#include <cfloat>
#include <cmath>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

Literal Axes(const Numbers& axes) { return I32({static_cast<int>(axes.size())}, axes); }

OpOptions Scanning(bool exclusive, bool reverse) {
  return {"CumsumOptions", {{"exclusive", exclusive}, {"reverse", reverse}}};
}

const OpOptions kKeepDims = {"ReducerOptions", {{"keep_dims", true}}};
const Literal kGrid = F32({2, 3}, {1, 2, 3, 4, 5, 6});
const Literal kFlags = Bool({2, 2}, {0, 1, 1, 1});

// clang-format off
const OpCases kReduce("Reduce", {
    {"SumRows", "SUM", {}, {kGrid, Axes({-1})}, F32({2}, {6, 15})},
    {"SumColumns", "SUM", kKeepDims, {kGrid, Axes({0})}, F32({1, 3}, {5, 7, 9})},
    {"RepeatedAxes", "SUM", {}, {I64({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}), Axes({0, 2, -1})},
     I64({2}, {14, 22})},
    {"NoAxes", "SUM", {}, {kGrid, Axes({})}, kGrid},
    {"Scalar", "SUM", {}, {F32({}, {3}), Axes({0})}, F32({}, {3})},
    {"LongRows", "SUM", {}, {I32({2, 300}, Iota(600)), Axes({1})}, I32({2}, {45150, 135150})},
    {"LongColumns", "SUM", {}, {F32({2, 300}, Iota(600)), Axes({0})},
     F32({300}, Iota(300, 302, 2))},
    {"ComplexSum", "SUM", {}, {C64({2}, {1, 2, 3, 4}), Axes({0})}, C64({}, {4, 6})},
    {"Mean", "MEAN", {}, {kGrid, Axes({0, 1})}, F32({}, {3.5})},
    {"MeanTruncates", "MEAN", {}, {I32({2, 2}, {-3, -4, INT32_MAX, INT32_MAX}), Axes({1})},
     I32({2}, {-3, INT32_MAX})},
    {"MeanRequantizes", "MEAN", {}, {U8({2}, {20, 40}).Quantized(1, 10), Axes({0})},
     U8({}, {43}).Quantized(0.5, 3)},
    {"Product", "REDUCE_PROD", {}, {kGrid, Axes({1})}, F32({2}, {6, 120})},
    {"QuantizedProduct", "REDUCE_PROD", {}, {I8({2}, {5, -3}).Quantized(2, 1), Axes({0})},
     I8({}, {-16}).Quantized(4)},
    {"Max", "REDUCE_MAX", {}, {F32({2, 2}, {-INFINITY, -INFINITY, -2, -3}), Axes({1})},
     F32({2}, {-INFINITY, -2})},
    {"Min", "REDUCE_MIN", {}, {kGrid, Axes({0})}, F32({3}, {1, 2, 3})},
    {"Any", "REDUCE_ANY", {}, {Bool({2, 2}, {0, 0, 0, 1}), Axes({1})}, Bool({2}, {0, 1})},
    {"All", "REDUCE_ALL", {}, {kFlags, Axes({0})}, Bool({2}, {0, 1})},
    {"ProductOfNothing", "REDUCE_PROD", {}, {F32({2, 0}), Axes({1})}, F32({2}, {1, 1})},
    {"MeanOfNothing", "MEAN", {}, {F32({0}), Axes({0})}, F32({}, {NAN})},
    {"MeanOfNoIntegers", "MEAN", {}, {I32({0}), Axes({0})}, I32({}, {0})},
    {"MaxOfNothing", "REDUCE_MAX", {}, {I16({0}), Axes({0})}, I16({}, {-32768})},
    {"MinOfNothing", "REDUCE_MIN", {}, {U8({0}), Axes({0})}, U8({}, {255})},
    {"AllOfNothing", "REDUCE_ALL", {}, {Bool({0}), Axes({0})}, Bool({}, {1})},
    {"NothingToGive", "MEAN", {}, {F32({0, 1 << 30}), Axes({1})}, F32({0})},
    {"BadAxis", "SUM", {}, {kGrid, Axes({2})}, Fails("axis 2 is not in [-2, 2)")},
});

const OpCases kScan("Scan", {
    {"Forward", "CUMSUM", {}, {kGrid, I32({}, {1})}, F32({2, 3}, {1, 3, 6, 4, 9, 15})},
    {"Exclusive", "CUMSUM", Scanning(true, false), {kGrid, I32({}, {0})},
     F32({2, 3}, {0, 0, 0, 1, 2, 3})},
    {"Reverse", "CUMSUM", Scanning(false, true), {kGrid, I32({}, {-1})},
     F32({2, 3}, {6, 5, 3, 15, 11, 6})},
    {"Both", "CUMSUM", Scanning(true, true), {kGrid, I32({}, {1})},
     F32({2, 3}, {5, 3, 0, 11, 6, 0})},
    {"BothDownColumns", "CUMSUM", Scanning(true, true), {I32({2, 3, 2}, Iota(12)), I32({}, {1})},
     I32({2, 3, 2}, {8, 10, 5, 6, 0, 0, 20, 22, 11, 12, 0, 0})},
    {"ManyForward", "CUMSUM", {}, {I32({10}, Iota(10)), I32({}, {0})},
     I32({10}, {1, 3, 6, 10, 15, 21, 28, 36, 45, 55})},
    {"ManyBoth", "CUMSUM", Scanning(true, true), {F32({10}, Iota(10)), I32({}, {0})},
     F32({10}, {54, 52, 49, 45, 40, 34, 27, 19, 10, 0})},
    {"ExclusiveOfOne", "CUMSUM", Scanning(true, false), {F32({2, 1}, {3, 4}), I32({}, {1})},
     F32({2, 1}, {0, 0})},
    {"Wraps", "CUMSUM", {}, {I32({2}, {INT32_MAX, 1}), I32({}, {0})},
     I32({2}, {INT32_MAX, INT32_MIN})},
    {"Empty", "CUMSUM", {}, {F32({0, 1 << 30}), I32({}, {1})}, F32({0, 1 << 30})},
    {"Flex", "FlexCumsum", FlexAttributes("Cumsum", {{"reverse", true}}),
     {I64({2}, {1, 2}), I64({}, {0})}, I64({2}, {3, 2})},
    {"Products", "FlexCumprod", FlexAttributes("Cumprod", {{"exclusive", true}}),
     {I32({3}, {2, 3, 4}), I32({}, {0})}, I32({3}, {1, 2, 6})},
    {"TwoAxes", "CUMSUM", {}, {kGrid, Axes({0, 1})}, Fails("must hold one value")},
});

const Literal kRows = F32({3, 2}, {1, 2, 3, 4, 5, 6});
const Literal kIds = I32({3}, {2, -1, 2}), kThree = I32({}, {3});

const OpCases kSegment("Segment", {
    {"Sorted", "SEGMENT_SUM", {}, {kRows, I32({3}, {0, 0, 2})}, F32({3, 2}, {4, 6, 0, 0, 5, 6})},
    {"NoRows", "SEGMENT_SUM", {}, {F32({0, 2}), I32({0})}, F32({0, 2})},
    {"Sum", "UNSORTED_SEGMENT_SUM", {}, {kRows, kIds, kThree}, F32({3, 2}, {0, 0, 0, 0, 6, 8})},
    {"Product", "UNSORTED_SEGMENT_PROD", {}, {kRows, kIds, kThree},
     F32({3, 2}, {1, 1, 1, 1, 5, 12})},
    {"Max", "UNSORTED_SEGMENT_MAX", {}, {F32({3}, {4, 9, 5}), kIds, kThree},
     F32({3}, {-FLT_MAX, -FLT_MAX, 5})},
    {"MinByElement", "UNSORTED_SEGMENT_MIN", {},
     {I32({2, 2}, {4, 3, 2, 1}), I32({2, 2}, {0, 1, 1, 0}), kThree}, I32({3}, {1, 2, INT32_MAX})},
    {"Falling", "SEGMENT_SUM", {}, {kRows, I32({3}, {0, 1, 0})}, Fails("must rise")},
    {"TooMany", "SEGMENT_SUM", {}, {kRows, I64({3}, {0, 1, INT64_MAX})}, Fails("more than")},
    {"IdTooLarge", "UNSORTED_SEGMENT_SUM", {}, {kRows, kIds, I32({}, {2})},
     Fails("holds 2, not below 2")},
    {"NegativeCount", "UNSORTED_SEGMENT_SUM", {}, {kRows, kIds, I32({}, {-1})}, Fails("negative")},
    {"IdsMisfit", "UNSORTED_SEGMENT_SUM", {}, {kGrid, kIds, kThree}, Fails("leading dimensions")},
});

const Literal kTied = F32({2, 3}, {1, 7, 7, 9, -2, -2});

const OpCases kRanking("Ranking", {
    {"ArgMax", "ARG_MAX", {"ArgMaxOptions", {{"output_type", Type::kInt64}}}, {kTied, Axes({1})},
     I64({2}, {1, 0})},
    {"ArgMin", "ARG_MIN", {"ArgMinOptions", {{"output_type", Type::kInt32}}}, {kTied, Axes({-1})},
     I32({2}, {0, 1})},
    {"MiddleAxis", "ARG_MAX", {}, {U8({2, 2, 2}, {200, 1, 2, 3, 4, 5, 6, 5}), Axes({1})},
     I32({2, 2}, {0, 1, 1, 0})},
    {"SignedBytes", "ARG_MIN", {}, {I8({3}, {1, -100, 100}), Axes({0})}, I32({}, {1})},
    {"Halves", "ARG_MAX", {}, {F16({4}, {-3, -0.0, 0, -1}), Axes({0})}, I32({}, {1})},
    {"Bools", "ARG_MAX", {}, {kFlags, Axes({1})}, I32({2}, {1, 0})},
    {"EmptyAxis", "ARG_MAX", {}, {F32({2, 0}), Axes({1})}, Fails("is empty", {I32({2})})},
    {"FloatIndices", "ARG_MAX", {}, {kTied, Axes({1})}, Fails("cannot hold an index")},
    {"TopTwo", "TOPK_V2", {}, {kTied, I32({}, {2})},
     {F32({2, 2}, {7, 7, 9, -2}), I32({2, 2}, {1, 2, 0, 1})}},
    {"TopOfMany", "TOPK_V2", {}, {I32({301}, Iota(301)), I16({}, {3})},
     {I32({3}, {301, 300, 299}), I16({3}, {300, 299, 298})}},
    {"NaNIsGreatest", "TOPK_V2", {}, {F32({3}, {1, NAN, INFINITY}), kThree},
     {F32({3}, {NAN, INFINITY, 1}), I32({3}, {1, 2, 0})}},
    {"LateNaNs", "TOPK_V2", {}, {F32({7}, {1, 2, NAN, 5, NAN, INFINITY, NAN}), I32({}, {2})},
     {F32({2}, {NAN, NAN}), I32({2}, {2, 4})}},
    {"TopNone", "TOPK_V2", {}, {kTied, I32({}, {0})}, {F32({2, 0}), I32({2, 0})}},
    {"TopTooMany", "TOPK_V2", {}, {kTied, I32({}, {4})}, Fails("in [0, 3]", {kTied, I32({2, 3})})},
    {"IndexTooNarrow", "TOPK_V2", {}, {I8({40000}), kThree},
     Fails("int16 cannot hold", {I8({3}), I16({3})})},
});
// clang-format on

}  // namespace
}  // namespace flatrun::test
