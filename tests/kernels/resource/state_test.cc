#include <gtest/gtest.h>

#include <string>

#include "core/runtime/interpreter.h"
#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const Literal kHandle = Of(Type::kResource, {});

int AddVariable(GraphBuilder& graph, const std::string& container, const std::string& name) {
  return graph.Apply("VAR_HANDLE",
                     {"VarHandleOptions", {{"container", container}, {"shared_name", name}}}, {},
                     kHandle);
}

// Subgraphs 0 and 1 each append their input to one variable, which subgraph 2 sets to [7].
ModelFile Appending() {
  ModelBuilder model;
  const Literal list = I32({1}).Dynamic({-1});
  for (int i = 0; i < 2; ++i) {
    GraphBuilder& graph = model.AddGraph();
    graph.nodes.push_back({"CALL_ONCE", {"CallOnceOptions", {{"init_subgraph_index", 2}}}});
    const int handle = AddVariable(graph, "", "history");
    const Ints parts = {graph.Apply("READ_VARIABLE", {}, {handle}, list), graph.AddInput(list)};
    graph.outputs = {graph.Apply("CONCATENATION", {}, parts, list)};
    graph.nodes.push_back({"ASSIGN_VARIABLE", {}, {handle, graph.outputs[0]}});
  }
  GraphBuilder& init = model.AddGraph();
  const Ints operands = {AddVariable(init, "", "history"),
                         init.AddTensor(I32({1}, {7}).Constant())};
  init.nodes.push_back({"ASSIGN_VARIABLE", {}, operands});
  return model.Finish();
}

TEST(Variable, IsSharedBySubgraphsUntilAReset) {
  for (const Backend backend : kBackends) {
    const auto model = Load(Appending(), backend).value;
    ExpectOutputs(Invoke(*model, {I32({1}, {1})}), {I32({2}, {7, 1})});
    ExpectOutputs(Invoke(*model, {I32({2}, {2, 3})}, 1), {I32({4}, {7, 1, 2, 3})});
    ExpectOutputs(Invoke(*model->Fork().value, {I32({1}, {4})}), {I32({2}, {7, 4})});
    ExpectOutputs(Invoke(*model, {I32({1}, {5})}), {I32({5}, {7, 1, 2, 3, 5})});
    ASSERT_TRUE(model->Reset().ok());
    ExpectOutputs(Invoke(*model, {I32({1}, {6})}, 1), {I32({2}, {7, 6})});
  }
}

Result<Literals> AssignThenRead(const std::string& container, const std::string& name,
                                const Literal& declared) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const Ints operands = {AddVariable(graph, "a", "bc"), graph.AddInput(F32({}))};
  graph.nodes.push_back({"ASSIGN_VARIABLE", {}, operands});
  graph.outputs = {
      graph.Apply("READ_VARIABLE", {}, {AddVariable(graph, container, name)}, declared)};
  return RunModel(model.Finish(), {F32({}, {3})}, Backend::kCpu);
}

TEST(Variable, IsKnownByContainerAndName) {
  ExpectOutputs(AssignThenRead("a", "bc", F32({})), {F32({}, {3})});
  ExpectFailure(AssignThenRead("ab", "c", F32({})).status, "names no variable that has a value");
  ExpectFailure(AssignThenRead("a", "bc", I32({})).status, "cannot take the value");
}

// Takes keys, values and wanted keys, and gives what it finds and the table's size.
ModelFile Table(const Literal& key, const Literal& fallback, bool imports = true) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const OpOptions options = {
      "HashtableOptions",
      {{"table_id", -9}, {"key_dtype", key.type}, {"value_dtype", fallback.type}}};
  const int handle = graph.Apply("HASHTABLE", options, {}, kHandle);
  const Ints contents = {handle, graph.AddInput(key), graph.AddInput(fallback)};
  if (imports) graph.nodes.push_back({"HASHTABLE_IMPORT", {}, contents});
  const Ints query = {handle, graph.AddInput(key), graph.AddTensor(fallback.Constant())};
  graph.outputs = {graph.Apply("HASHTABLE_FIND", {}, query, fallback),
                   graph.Apply("HASHTABLE_SIZE", {}, {handle}, I64({1}))};
  return model.Finish();
}

TEST(Hashtable, KeepsTheFirstImportAndTheFirstOfAKey) {
  const auto model = Load(Table(Strings({1}, {""}), I64({1}, {-1})), Backend::kCpu).value;
  const Literal wanted = Strings({3}, {"b", "c", "a"});
  const Literals second = {Strings({1}, {"c"}), I64({1}, {9}), wanted};
  const Literals found = {I64({3}, {1, -1, 2}), I64({1}, {2})};
  ExpectOutputs(Invoke(*model, {Strings({3}, {"b", "a", "b"}), I64({3}, {1, 2, 3}), wanted}),
                found);
  ExpectOutputs(Invoke(*model, second), found);
  ASSERT_TRUE(model->Reset().ok());
  ExpectOutputs(Invoke(*model, second), {I64({3}, {-1, 9, -1}), I64({1}, {1})});
}

TEST(Hashtable, MapsNumbersToStrings) {
  const Literal unknown = Strings({1}, {"?"});
  const Literals inputs = {I64({1}, {5}), Strings({1}, {"five"}), I64({2}, {4, 5})};
  ExpectOutputs(RunModel(Table(I64({1}), unknown), inputs, Backend::kReference),
                {Strings({2}, {"?", "five"}), I64({1}, {1})});
  ExpectFailure(RunModel(Table(I64({1}), unknown, false), inputs, Backend::kReference).status,
                "names no table that was imported");
}

// clang-format off
const OpCases kHandles("Handle", {
    {"Unknown", "READ_VARIABLE", {}, {I32({}, {3})}, Fails("resource 3 does not exist")},
    {"Empty", "HASHTABLE_SIZE", {}, {I32({0})}, Fails("single handle")},
});
// clang-format on

}  // namespace
}  // namespace flatrun::test
