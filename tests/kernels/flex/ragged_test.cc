// The expected values are TensorFlow 2.22's.

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

// clang-format off
const OpCases kFlexRagged("FlexRagged", {
    {"RaggedTensorToTensorOpenShape", "FlexRaggedTensorToTensor",
     FlexAttributes("RaggedTensorToTensor", {{"row_partition_types", Texts{"ROW_SPLITS"}}}),
     {I64({}, {-1}), Strings({4}, {"a", "b", "c", "d"}), Strings({}, {"-"}),
      I64({4}, {0, 3, 3, 4})},
     Strings({3, 3}, {"a", "b", "c", "-", "-", "-", "d", "-", "-"})},
    {"RaggedTensorToTensorRowIds", "FlexRaggedTensorToTensor",
     FlexAttributes("RaggedTensorToTensor", {{"row_partition_types", Texts{"FIRST_DIM_SIZE",
      "VALUE_ROWIDS"}}}),
     {I64({}, {-1}), F16({4}, {-1.75, 0.75, 2.25, -2.25}), F16({}, {9}), I64({}, {4}),
      I64({4}, {0, 0, 0, 2})},
     F16({4, 3}, {-1.75, 0.75, 2.25, 9, 9, 9, -2.25, 9, 9, 9, 9, 9})},
    {"RaggedTensorToTensorCroppedAndPadded", "FlexRaggedTensorToTensor",
     FlexAttributes("RaggedTensorToTensor", {{"row_partition_types", Texts{"ROW_SPLITS"}}}),
     {I64({2}, {4, 2}), Strings({4}, {"a", "b", "c", "d"}), Strings({}, {"-"}),
      I64({4}, {0, 3, 3, 4})},
     Strings({4, 2}, {"a", "b", "-", "-", "d", "-", "-", "-"})},
    {"RaggedTensorToTensorTwoLevelsOfPairs", "FlexRaggedTensorToTensor",
     FlexAttributes("RaggedTensorToTensor", {{"row_partition_types", Texts{"ROW_SPLITS",
      "ROW_SPLITS"}}}),
     {I32({4}, {-1, -1, 1, 2}), I32({3, 2}, {-9, -10, -3, 1, 10, 8}), I32({2}, {8, 9}),
      I32({3}, {0, 2, 3}), I32({4}, {0, 2, 2, 3})},
     I32({2, 2, 1, 2}, {-9, -10, 8, 9, 10, 8, 8, 9})},
    {"BincountFlattens", "FlexBincount", {},
     {I32({2, 3}, {1, 1, 5, 0, 2, 0}), I32({}, {3}), I32({0})}, I32({3}, {2, 2, 1})},
    {"DenseBincountWeighted", "FlexDenseBincount", {},
     {I32({2, 3}, {1, 1, 5, 0, 2, 0}), I32({}, {3}),
      F32({2, 3}, {0.5, 0.75, -1.5, -2.75, -1.5, 0.5})},
     F32({2, 3}, {0, 1.25, 0, -2.25, 0, -1.5})},
    {"DenseBincountBinary", "FlexDenseBincount",
     FlexAttributes("DenseBincount", {{"binary_output", true}}),
     {I64({3}, {1, 1, 2}), I64({}, {3}), I64({0})}, I64({3}, {0, 1, 1})},
    {"RaggedBincountRows", "FlexRaggedBincount",
     FlexAttributes("RaggedBincount", {{"binary_output", false}}),
     {I64({4}, {0, 3, 3, 4}), I64({4}, {1, 1, 9, 0}), I64({}, {2}), F32({0})},
     F32({3, 2}, {0, 2, 0, 0, 1, 0})},
});
// clang-format on

}  // namespace
}  // namespace flatrun::test
