#include <gtest/gtest.h>

#include "core/graph/state_use.h"
#include "core/runtime/interpreter.h"
#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

int AddHandle(GraphBuilder& graph, const std::string& op) {
  return graph.Apply("Flex" + op, FlexAttributes(op, {{"shared_name", "one name"}}), {},
                     Of(Type::kResource, {}));
}

TEST(FlexState, AVariableCarriesFromRunToRun) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  graph.nodes.push_back({"CALL_ONCE", {"CallOnceOptions", {{"init_subgraph_index", 1}}}});
  const int handle = AddHandle(graph, "VarHandleOp");
  const Ints terms = {graph.Apply("FlexReadVariableOp", {}, {handle}, F16({})),
                      graph.AddInput(F16({}))};
  graph.outputs = {graph.Apply("FlexAddV2", {}, terms, F16({}))};
  graph.nodes.push_back({"FlexAssignVariableOp", {}, {handle, graph.outputs[0]}});
  GraphBuilder& init = model.AddGraph();
  const Ints operands = {AddHandle(init, "VarHandleOp"), init.AddTensor(F16({}, {7}).Constant())};
  init.nodes.push_back({"FlexAssignVariableOp", {}, operands});

  const ModelFile file = model.Finish();
  EXPECT_TRUE(FindStateUse(*Read(file).value).is_streaming);
  for (const Backend backend : kBackends) {
    const auto loaded = Load(file, backend).value;
    ExpectOutputs(Invoke(*loaded, {F16({}, {1})}), {F16({}, {8})});
    ExpectOutputs(Invoke(*loaded, {F16({}, {2})}), {F16({}, {10})});
    ASSERT_TRUE(loaded->Reset().ok());
    ExpectOutputs(Invoke(*loaded, {F16({}, {2})}), {F16({}, {9})});
  }
}

TEST(FlexState, ATableIsNotTheVariableOfItsName) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const auto constant = [&](const Literal& value) { return graph.AddTensor(value.Constant()); };
  const int variable = AddHandle(graph, "VarHandleOp"), table = AddHandle(graph, "HashTableV2");
  const int keys = constant(Strings({2}, {"a", "b"})), values = constant(F32({2}, {1, 2}));
  graph.nodes.push_back({"FlexAssignVariableOp", {}, {variable, values}});
  graph.nodes.push_back({"FlexLookupTableImportV2", {}, {table, keys, values}});
  const Ints lookup = {table, graph.AddInput(Strings({2}, {"", ""})), constant(F32({}, {-1}))};
  graph.outputs = {graph.Apply("FlexLookupTableFindV2", {}, lookup, F32({2})),
                   graph.Apply("FlexLookupTableSizeV2", {}, {table}, I64({}))};
  for (const Backend backend : kBackends) {
    ExpectOutputs(RunModel(model.Finish(), {Strings({2}, {"b", "c"})}, backend),
                  {F32({2}, {2, -1}), I64({}, {2})});
  }
}

// The builtins' own tests hold their streams to the distributions.
TEST(FlexState, RandomOperatorsDrawTheirTwinsStreams) {
  const OptionFields seeds = {{"seed", 3}, {"seed2", 4}};
  const Literal shape = I32({1}, {8});
  const std::vector<std::pair<std::string, OpCase>> twins = {
      {"RandomUniform", {"", "RANDOM_UNIFORM", {"RandomOptions", seeds}, {shape}, F16({8})}},
      {"RandomStandardNormal",
       {"", "RANDOM_STANDARD_NORMAL", {"RandomOptions", seeds}, {shape}, F64({8})}},
      {"Multinomial",
       {"", "MULTINOMIAL", {"RandomOptions", seeds}, {F16({1, 9}), I32({}, {8})}, I64({1, 8})}}};
  for (const auto& [name, twin] : twins) {
    const Literals drawn = RunModel(ModelOf(twin), twin.inputs, Backend::kReference).value;
    ExpectOp({name, "Flex" + name, FlexAttributes(name, seeds), twin.inputs, drawn});
  }
}

}  // namespace
}  // namespace flatrun::test
