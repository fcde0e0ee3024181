#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

constexpr const char* kRotation = "aeq.hadamard_rotation";

OpOptions Size(int size) { return CustomMap({{"hadamard_size", size}}); }

// Column j of Sylvester's matrix has the sign (-1)^popcount(i & j) in row i.
// clang-format off
const OpCases kHadamard("Hadamard", {
    {"EachRun", kRotation, Size(4), {F32({1, 8}, {1, 2, 5, 10, 17, 26, 37, 50})},
     F32({1, 8}, {9, -3, -6, 2, 65, -11, -22, 2})},
    {"OneColumn", kRotation, Size(16), {F32({16}, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 0, 0})},
     F32({16}, {1, -1, 1, -1, -1, 1, -1, 1, -1, 1, -1, 1, 1, -1, 1, -1})},
    {"SignsAreIgnored", kRotation,
     CustomMap({{"hadamard_size", 4}, {"random_binary_vector", Ints{1, -1, 1, -1}}}),
     {F32({1, 4}, {1, 2, 5, 10})}, F32({1, 4}, {9, -3, -6, 2})},
    {"NoPowerOfTwo", kRotation, Size(3), {F32({3})}, Fails("must be a power of 2")},
    {"RunsAcrossRows", kRotation, Size(4), {F32({2, 6})}, Fails("divides the rows")},
});
// clang-format on

}  // namespace
}  // namespace flatrun::test
