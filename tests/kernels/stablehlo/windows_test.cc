#include <gtest/gtest.h>

#include <string>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const Literal kGrid = F32({3, 3}, Iota(9));

OpOptions Function(const char* name) {
  return {"ReduceWindowOptions", {{"reduce_function", name}}};
}

OpOptions Gathering(const Ints& offsets, const Ints& collapsed, const Ints& map, const Ints& sizes,
                    int vector_axis = 1) {
  return {"StablehloGatherOptions",
          {{"offset_dims", offsets},
           {"collapsed_slice_dims", collapsed},
           {"start_index_map", map},
           {"slice_sizes", sizes},
           {"index_vector_dim", vector_axis}}};
}

// clang-format off
const OpCases kWindows("HloWindows", {
    {"GatherRows", "STABLEHLO_GATHER", Gathering({1}, {0}, {0}, {1, 3}), {kGrid, I32({2}, {2, 0})},
     F32({2, 3}, {7, 8, 9, 1, 2, 3})},
    {"GatherColumns", "STABLEHLO_GATHER", Gathering({0}, {1}, {1}, {3, 1}),
     {kGrid, I32({2, 1}, {2, 0})}, F32({3, 2}, {3, 1, 6, 4, 9, 7})},
    {"GatherClamps", "STABLEHLO_GATHER", Gathering({1, 2}, {}, {1, 0}, {2, 2}, 0),
     {kGrid, I64({2, 1}, {INT64_MAX, -5})}, F32({1, 2, 2}, {2, 3, 5, 6})},
    {"GatherTooWide", "STABLEHLO_GATHER", Gathering({1}, {0}, {0}, {1, 4}), {kGrid, I32({1})},
     Fails("does not hold windows")},
    {"GatherCollapsesTwo", "STABLEHLO_GATHER", Gathering({1}, {0}, {0}, {2, 3}), {kGrid, I32({1})},
     Fails("must be 1 along")},
    {"GatherWithoutOptions", "STABLEHLO_GATHER", {}, {kGrid, I32({1})},
     Fails("lists of axes do not fit")},
    {"Sum", "REDUCE_WINDOW", Function("ADD"),
     {kGrid, F32({}, {100}), I64({2}, {2, 2}), I64({2}, {1, 1}), I64({2}, {1, 2})},
     F32({2, 1}, {114, 126})},
    {"Product", "REDUCE_WINDOW", Function("MUL"),
     {I8({4}, {2, 3, 4, 5}), I8({}, {1}), I64({1}, {2}), I64({1}, {2}), I64({1}, {1})},
     I8({2}, {6, 20})},
    {"All", "REDUCE_WINDOW", Function("ALL"),
     {Bool({3}, {1, 1, 0}), Bool({}, {1}), I64({1}, {2}), I64({1}, {1}), I64({1}, {1})},
     Bool({2}, {1, 0})},
    {"WindowTooLong", "REDUCE_WINDOW", Function("MAXIMUM"),
     {F32({2}), F32({}), I64({1}, {3}), I64({1}, {1}), I64({1}, {1})}, F32({0})},
    {"StrideZero", "REDUCE_WINDOW", Function("ADD"),
     {F32({2}), F32({}), I64({1}, {1}), I64({1}, {0}), I64({1}, {1})}, Fails("positive")},
    {"NoFunction", "REDUCE_WINDOW", {}, {F32({2}), F32({}), I64({1}), I64({1}), I64({1})},
     Fails("reduce_function 0")},
});
// clang-format on

// Runs a node whose subgraph 1 applies `body` to two scalars, or with no body returns the second.
Result<Literals> RunWithBody(const std::string& op, const OpOptions& options,
                             const Literals& inputs, const std::string& body) {
  const Literal scalar = Of(inputs[0].type, {});
  ModelBuilder model;
  GraphBuilder &main = model.AddGraph(), &callee = model.AddGraph();
  Ints operands;
  for (const Literal& input : inputs) operands.push_back(main.AddInput(input));
  main.outputs = {main.Apply(op, options, operands, scalar)};
  const Ints pair = {callee.AddInput(scalar), callee.AddInput(scalar)};
  callee.outputs = {body.empty() ? pair[1] : callee.Apply(body, {}, pair, scalar)};
  return RunModel(model.Finish(), inputs, Backend::kReference);
}

OpOptions Scattering(const Ints& window, const Ints& inserted, const Ints& map) {
  return {"StablehloScatterOptions",
          {{"update_window_dims", window},
           {"inserted_window_dims", inserted},
           {"scatter_dims_to_operand_dims", map},
           {"index_vector_dim", 1},
           {"update_computation_subgraph_index", 1}}};
}

TEST(HloScatter, CombinesRepeatedColumns) {
  const Literals inputs = {kGrid, I32({2, 1}, {1, 1}), F32({2, 3}, {10, 20, 30, 1, 1, 1})};
  const OpOptions columns = Scattering({1}, {1}, {1});
  ExpectOutputs(RunWithBody("STABLEHLO_SCATTER", columns, inputs, "STABLEHLO_ADD"),
                {F32({3, 3}, {1, 13, 3, 4, 26, 6, 7, 39, 9})});
  ExpectOutputs(RunWithBody("STABLEHLO_SCATTER", columns, inputs, ""),
                {F32({3, 3}, {1, 1, 3, 4, 1, 6, 7, 1, 9})});
  ExpectFailure(RunWithBody("STABLEHLO_SCATTER", columns, inputs, "SUB").status,
                "(SUB), is no plain sum");
}

TEST(HloScatter, OrdersUnsignedValues) {
  const Literals inputs = {U64({2}, {1, UINT64_MAX}), I32({2, 1}, {0, 1}),
                           U64({2}, {UINT64_MAX, 2})};
  const OpOptions elements = Scattering({}, {0}, {0});
  ExpectOutputs(RunWithBody("STABLEHLO_SCATTER", elements, inputs, "STABLEHLO_MAXIMUM"),
                {U64({2}, {UINT64_MAX, UINT64_MAX})});
  ExpectOutputs(RunWithBody("STABLEHLO_SCATTER", elements, inputs, "STABLEHLO_MINIMUM"),
                {U64({2}, {1, 2})});
}

TEST(HloScatter, DropsWhatFallsOutside) {
  const Literals inputs = {F32({4}), I64({3, 1}, {-1, 3, INT64_MIN}), F32({3, 2}, Iota(6))};
  ExpectOutputs(RunWithBody("STABLEHLO_SCATTER", Scattering({1}, {}, {0}), inputs, ""),
                {F32({4}, {2, 0, 0, 3})});
}

// The padded input is 0 1 0 2 0 3, less its last element.
TEST(HloReduceWindow, DilatesAndPadsItsInput) {
  const OpOptions options = {"StablehloReduceWindowOptions",
                             {{"window_dimensions", Ints{2}},
                              {"window_strides", Ints{1}},
                              {"base_dilations", Ints{2}},
                              {"window_dilations", Ints{2}},
                              {"padding", Ints{1, -1}},
                              {"body_subgraph_index", 1}}};
  ExpectOutputs(
      RunWithBody("STABLEHLO_REDUCE_WINDOW", options, {F32({3}, {1, 2, 3}), F32({})}, "ADD"),
      {F32({3}, {0, 3, 0})});
}

TEST(HloReduce, DropsTheAxesThatItSpans) {
  const OpOptions rows = {"StablehloReduceOptions",
                          {{"dimensions", Ints{1}}, {"body_subgraph_index", 1}}};
  ExpectOutputs(RunWithBody("STABLEHLO_REDUCE", rows, {kGrid, F32({}, {4})}, "STABLEHLO_MAXIMUM"),
                {F32({3}, {4, 6, 9})});
  ExpectOutputs(RunWithBody("STABLEHLO_REDUCE", rows, {F32({2, 0}), F32({}, {4})}, "MUL"),
                {F32({2}, {4, 4})});
}

}  // namespace
}  // namespace flatrun::test
