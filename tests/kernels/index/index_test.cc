#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const Literal kGrid = F32({2, 2}, {1, 2, 3, 4});

OpOptions Along(int axis, int batch_dims = 0) {
  return {"GatherOptions", {{"axis", axis}, {"batch_dims", batch_dims}}};
}
OpOptions HotAxis(int axis) { return {"OneHotOptions", {{"axis", axis}}}; }

// clang-format off
const OpCases kGather("Gather", {
    {"Rows", "GATHER", {}, {kGrid, I16({2}, {1, 0})}, F32({2, 2}, {3, 4, 1, 2})},
    {"ScalarIndex", "GATHER", Along(-1), {kGrid, I32({}, {1})}, F32({2}, {2, 4})},
    {"Batched", "GATHER", Along(1, 1), {kGrid, I64({2}, {1, 0})}, F32({2}, {2, 3})},
    {"BatchFromEnd", "GATHER", Along(1, -1), {kGrid, I32({2, 1}, {1, 0})}, F32({2, 1}, {2, 3})},
    {"Strings", "GATHER", {}, {Strings({2}, {"ab", "c"}), I32({3}, {1, 1, 0})},
     Strings({3}, {"c", "c", "ab"})},
    {"OddNibbleRows", "GATHER", {}, {I4({2, 3}, {1, 2, 3, -4, -5, -6}), I32({1}, {1})},
     I4({1, 3}, {-4, -5, -6})},
    {"TwoBits", "GATHER", {}, {Of(Type::kInt2, {5}, {0, 1, -1, 0, -2}), I32({2}, {4, 1})},
     Of(Type::kInt2, {2}, {-2, 1})},
    {"EmptyAndHuge", "GATHER", Along(1), {F32({1 << 30, 1, 0}), I32({1})}, F32({1 << 30, 1, 0})},
    {"PastTheEnd", "GATHER", {}, {kGrid, I32({1}, {2})}, Fails("holds 2, not in [0, 2)")},
    {"Negative", "GATHER", {}, {kGrid, I64({1}, {-1})}, Fails("holds -1")},
    {"BatchPastAxis", "GATHER", Along(0, 1), {kGrid, I32({2})}, Fails("batch_dims 1")},
    {"Points", "GATHER_ND", {}, {kGrid, I32({2, 2}, {1, 0, 0, 1})}, F32({2}, {3, 2})},
    {"Slices", "FlexGatherNd", {}, {kGrid, I64({1, 1}, {1})}, F32({1, 2}, {3, 4})},
    {"NoCoordinates", "GATHER_ND", {}, {kGrid, I32({1, 0})}, F32({1, 2, 2}, {1, 2, 3, 4})},
    {"PointOutside", "GATHER_ND", {}, {kGrid, I32({2}, {0, 2})}, Fails("holds 2")},
    {"TooManyCoordinates", "GATHER_ND", {}, {kGrid, I32({3})}, Fails("does not hold coordinates")},
});

const OpCases kScatter("Scatter", {
    {"AddsUp", "SCATTER_ND", {}, {I32({2, 1}, {2, 2}), kGrid, I32({2}, {3, 2})},
     F32({3, 2}, {0, 0, 0, 0, 4, 6})},
    {"Bools", "SCATTER_ND", {}, {I32({2, 1}, {1, 1}), Bool({2}, {1, 1}), I32({1}, {2})},
     Bool({2}, {0, 1})},
    {"Outside", "SCATTER_ND", {}, {I32({1, 1}, {3}), I32({1}), I32({1}, {3})}, Fails("holds 3")},
    {"OtherUpdates", "SCATTER_ND", {}, {I32({1, 1}), I32({2}), I32({1}, {3})},
     Fails("must have the shape [1]")},
    {"Update", "FlexTensorScatterUpdate", {}, {kGrid, I32({1, 2}, {1, 0}), F32({1}, {9})},
     F32({2, 2}, {1, 2, 9, 4})},
    {"Add", "FlexTensorScatterAdd", {}, {kGrid, I32({1, 2}, {1, 0}), F32({1}, {9})},
     F32({2, 2}, {1, 2, 12, 4})},
    {"SparsePoints", "SPARSE_TO_DENSE", {"SparseToDenseOptions", {{"validate_indices", true}}},
     {I32({2, 2}, {0, 1, 1, 0}), I32({2}, {2, 2}), F32({2}, {5, 6}), F32({}, {-1})},
     F32({2, 2}, {-1, 5, 6, -1})},
    {"SparseOneValue", "SPARSE_TO_DENSE", {},
     {I64({2}, {0, 2}), I64({1}, {3}), I8({}, {7}), I8({})}, I8({3}, {7, 0, 7})},
    {"SparseOutside", "SPARSE_TO_DENSE", {}, {I32({}, {3}), I32({1}, {3}), I32({}), I32({})},
     Fails("holds 3")},
    {"HotLast", "ONE_HOT", HotAxis(-1),
     {I32({3}, {1, -1, 2}), I32({}, {2}), F32({}, {5}), F32({}, {1})},
     F32({3, 2}, {1, 5, 1, 1, 1, 1})},
    {"HotFirst", "ONE_HOT", HotAxis(0),
     {I64({3}, {1, 0, 1}), I32({}, {2}), Bool({}, {1}), Bool({})},
     Bool({2, 3}, {0, 1, 0, 1, 0, 1})},
    {"HotNegativeDepth", "ONE_HOT", {}, {I32({1}), I32({}, {-1}), I32({}), I32({})},
     Fails("negative dimension")},
});

const OpCases kSearch("Search", {
    {"Where", "WHERE", {}, {Bool({2, 3}, {0, 1, 0, 1, 0, 1})}, I64({3, 2}, {0, 1, 1, 0, 1, 2})},
    {"WhereFloats", "WHERE", {}, {F32({3}, {-0.0, NAN, 1e-40})}, I64({2, 1}, {1, 2})},
    {"WhereScalar", "WHERE", {}, {Bool({}, {1})}, I64({1, 0})},
    {"WhereNone", "WHERE", {}, {I32({2, 2})}, I64({0, 2})},
    {"Unique", "UNIQUE", {"UniqueOptions", {{"idx_out_type", Type::kInt64}}},
     {I32({5}, {7, 3, 7, 5, 3})}, {I32({3}, {7, 3, 5}), I64({5}, {0, 1, 0, 2, 1})}},
    {"UniqueFloats", "UNIQUE", {}, {F32({4}, {0, NAN, -0.0, NAN})},
     {F32({3}, {0, NAN, NAN}), I32({4}, {0, 1, 0, 2})}},
    {"UniqueOfNone", "UNIQUE", {}, {F32({0})}, {F32({0}), I32({0})}},
    {"UniqueOfMatrix", "UNIQUE", {}, {kGrid}, Fails("must have rank 1", {F32({}), I32({})})},
});
// clang-format on

// The first block is full, and the rest are sparse, so that stale flags would show in the last.
TEST(Where, AcrossBlocks) {
  Numbers mask(3 * 7 * 29);
  std::vector<int64_t> coordinates;
  for (int i = 0; i < std::ssize(mask); ++i) {
    if (i >= 300 && i % 38 != 0) continue;
    mask[i] = 1;
    for (const int coordinate : {i / (7 * 29), i / 29 % 7, i % 29})
      coordinates.push_back(coordinate);
  }
  const Literal expected = I64({static_cast<int>(coordinates.size()) / 3, 3}, coordinates);
  ExpectOp({"", "WHERE", {}, {Bool({3, 7, 29}, mask)}, expected});
  ExpectOp({"", "WHERE", {}, {F32({3, 7, 29}, mask)}, expected});
}

}  // namespace
}  // namespace flatrun::test
