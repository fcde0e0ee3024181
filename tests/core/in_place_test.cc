// State stays where it is: an update writes only what it changes.
#include "core/runtime/executor.h"
#include "schema/codes_generated.h"
#include "tests/core/support/graphs.h"

namespace flatrun::test {
namespace {

const Literal kList = F32({4}), kItem = F32({1}), kIndex = I32({1});

Literals ItemAt(double item, double index) { return {F32({1}, {item}), I32({1}, {index})}; }

// (item, index, list) -> the list with that item, and its negative. The list is tensor 2.
ModelBuilder Updating() {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const int item = graph.AddInput(kItem), index = graph.AddInput(kIndex),
            list = graph.AddInput(kList);
  const int updated = graph.Apply("DYNAMIC_UPDATE_SLICE", {}, {list, item, index}, kList);
  graph.outputs = {updated, graph.Apply("NEG", {}, {updated}, kList)};
  return model;
}

TEST(InPlace, NeverOverwritesTheHostsInput) {
  const auto interpreter = MustLoad(Updating());
  ASSERT_OK(Invoke(*interpreter, {F32({1}, {7}), I32({1}, {1}), kList}).status);
  EXPECT_EQ(interpreter->subgraph(0).input(2).data<float>()[1], 0);
}

TEST(InPlace, UpdatesACarriedValueWhereItIs) {
  InterpreterOptions options = PlainOptions();
  options.carried = {{.value = 0, .subgraph = 0, .input = 2, .output = 3}};
  const auto interpreter = MustLoad(Updating(), options);
  Subgraph& graph = interpreter->subgraph(0);
  const auto step = [&](float item, int index) {
    *graph.input(0).data<float>() = item;
    *graph.input(1).data<int32_t>() = index;
    EXPECT_TRUE(interpreter->Run(0).ok()) << Status::message();
    return Numbers(graph.output(1).data<float>(), graph.output(1).data<float>() + 4);
  };
  EXPECT_EQ(step(7, 1), (Numbers{0, -7, 0, 0}));
  const std::byte* home = graph.output(0).bytes();
  EXPECT_EQ(step(8, 3), (Numbers{0, -7, 0, -8}));
  EXPECT_EQ(graph.output(0).bytes(), home);
  EXPECT_TRUE(graph.executor().IsPrepared());
  graph.executor().ForEachPlan(
      [](const Stage&, const Plan& plan) { EXPECT_EQ(plan.aliases.size(), 1U); });
  ASSERT_OK(interpreter->Reset());
  EXPECT_EQ(step(9, 0), (Numbers{-9, 0, 0, 0}));
}

TEST(InPlace, LeavesATensorThatIsReadLater) {
  ModelBuilder model = Updating();
  GraphBuilder& graph = model.graphs[0];
  const int again = graph.Apply("DYNAMIC_UPDATE_SLICE", {}, {4, 0, 1}, kList);
  graph.outputs = {graph.Apply("SUB", {}, {again, 4}, kList)};
  ExpectOutputs(Invoke(*MustLoad(model), {F32({1}, {7}), I32({1}, {1}), kList}),
                {F32({4}, {0, 14, 0, 0})});
}

// Subgraph 0 puts an item into a variable, which starts as a constant that subgraph 1 assigns.
ModelBuilder UpdatingAVariable() {
  ModelBuilder model;
  const auto handle = [](GraphBuilder& graph) {
    return graph.Apply("VAR_HANDLE", {"VarHandleOptions", {{"shared_name", "cache"}}}, {},
                       Of(Type::kResource, {}));
  };
  GraphBuilder &graph = model.AddGraph(), &start = model.AddGraph();
  const int item = graph.AddInput(kItem), index = graph.AddInput(kIndex), variable = handle(graph);
  const int before = graph.Apply("READ_VARIABLE", {}, {variable}, kList);
  const int after = graph.Apply("DYNAMIC_UPDATE_SLICE", {}, {before, item, index}, kList);
  graph.nodes.push_back({"ASSIGN_VARIABLE", {}, {variable, after}});
  graph.outputs = {graph.Apply("NEG", {}, {after}, kList)};
  start.nodes.push_back(
      {"ASSIGN_VARIABLE", {}, {handle(start), start.AddTensor(F32({4}, {1, 2, 3, 4}).Constant())}});
  model.signatures = {{"start", 1}};
  return model;
}

TEST(InPlace, UpdatesAVariableButNotTheConstantThatItCameFrom) {
  const auto interpreter = MustLoad(UpdatingAVariable());
  for (int round = 0; round < 2; ++round) {
    ASSERT_OK(interpreter->Run(1));
    ExpectOutputs(Invoke(*interpreter, ItemAt(7, 1)), {F32({4}, {-1, -7, -3, -4})});
    ExpectOutputs(Invoke(*interpreter, ItemAt(8, 3)), {F32({4}, {-1, -7, -3, -8})});
  }
  EXPECT_EQ(interpreter->subgraph(0).tensor(3).bytes(), interpreter->subgraph(0).tensor(4).bytes());
}

// As TensorFlow's converter sets one row of a list: list[:i] + [row] + list[i + 1:].
ModelBuilder SplicingARow() {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const int list = graph.AddInput(F32({3, 2})), item = graph.AddInput(F32({2})),
            index = graph.AddInput(I32({}));
  const auto constant = [&](const Ints& dims, const Numbers& values) {
    return graph.AddTensor(I32(dims, values).Constant());
  };
  const auto starting = [&](int first, double rest) {
    const int head = graph.Apply("RESHAPE", {}, {first, constant({1}, {1})}, kIndex);
    return graph.Apply("CONCATENATION", {}, {head, constant({1}, {rest})}, I32({2}));
  };
  const int next = graph.Apply("ADD", {}, {index, constant({}, {1})}, I32({}));
  const int before =
      graph.Apply("SLICE", {}, {list, constant({2}, {0, 0}), starting(index, -1)}, F32({1, 2}));
  const int after =
      graph.Apply("SLICE", {}, {list, starting(next, 0), constant({2}, {-1, -1})}, F32({1, 2}));
  const int row = graph.Apply("EXPAND_DIMS", {}, {item, constant({}, {0})}, F32({1, 2}));
  graph.outputs = {graph.Apply("CONCATENATION", {}, {before, row, after}, F32({3, 2}))};
  return model;
}

TEST(InPlace, TakesASpliceForAnUpdate) {
  const auto interpreter = MustLoad(SplicingARow());
  EXPECT_EQ(interpreter->subgraph(0).graph().nodes.back().op,
            schema::BuiltinOperator_DYNAMIC_UPDATE_SLICE);
  const auto set_row = [&](double index) {
    return Invoke(*interpreter, {F32({3, 2}, Iota(6)), F32({2}, {8, 9}), I32({}, {index})});
  };
  ExpectOutputs(set_row(2), {F32({3, 2}, {1, 2, 3, 4, 8, 9})});
  ExpectFailure(set_row(3).status, "is no row of");
}

}  // namespace
}  // namespace flatrun::test
