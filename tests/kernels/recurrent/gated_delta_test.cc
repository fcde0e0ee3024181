#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

constexpr const char* kUpdate = "gated_delta_update";
constexpr double kLogOfHalf = -0.6931471805599453;

// clang-format off
const OpCases kGatedDelta("GatedDelta", {
    // The state fades to (1, 2), and its first row moves half-way to 5. Then its second becomes 10.
    {"TwoSteps", kUpdate, {},
     {F32({1, 1, 2, 2}, {1, 1, 2, 1}), F32({1, 1, 2, 2}, {1, 0, 0, 1}), F32({1, 1, 2, 1}, {5, 10}),
      F32({1, 1, 2}, {0.5, 1}), F32({1, 1, 2}, {kLogOfHalf, 0}), F32({1, 1, 2, 1}, {2, 4})},
     {F32({1, 1, 2, 1}, {5, 16}), F32({1, 1, 2, 1}, {3, 10})}},
    // From zeros, the state is k v and the output q k v.
    {"GroupedHeads", kUpdate, {},
     {F32({1, 2, 1, 1}, {1, 10}), F32({1, 2, 1, 1}, {2, 3}), F32({1, 4, 1, 1}, {1, 2, 3, 4}),
      F32({1, 4, 1}, {1, 1, 1, 1}), F32({1, 4, 1}, {0, 0, 0, 0}), F32({1, 4, 1, 1}, {0, 0, 0, 0})},
     {F32({1, 4, 1, 1}, {2, 4, 90, 120}), F32({1, 4, 1, 1}, {2, 4, 9, 12})}},
    {"RowPastAVector", kUpdate, {},
     {F32({1, 1, 1, 1}, {2}), F32({1, 1, 1, 1}, {1}), F32({1, 1, 1, 5}, {2, 4, 6, 8, 10}),
      F32({1, 1, 1}, {0.5}), F32({1, 1, 1}, {0}), F32({1, 1, 1, 5}, {0, 2, 0, 2, 0})},
     {F32({1, 1, 1, 5}, {2, 6, 6, 10, 10}), F32({1, 1, 1, 5}, {1, 3, 3, 5, 5})}},
    {"UnevenGroups", kUpdate, {},
     {F32({1, 2, 1, 1}), F32({1, 2, 1, 1}), F32({1, 3, 1, 1}), F32({1, 3, 1}), F32({1, 3, 1}), F32({1, 3, 1, 1})},
     Fails("whole groups", {F32({}), F32({})})},
    {"WrongState", kUpdate, {},
     {F32({1, 1, 1, 2}), F32({1, 1, 1, 2}), F32({1, 1, 1, 3}), F32({1, 1, 1}), F32({1, 1, 1}), F32({1, 1, 3, 2})},
     Fails("must be [1,1,2,3]", {F32({}), F32({})})},
});
// clang-format on

}  // namespace
}  // namespace flatrun::test
