// What is done at load: folding, rewrites, and weights that interpreters share.
#include <thread>

#include "core/plan/rewrites.h"
#include "core/runtime/placement.h"
#include "schema/codes_generated.h"
#include "tests/core/support/graphs.h"

namespace flatrun::test {
namespace {

const Literal kOnes = F32({2}, {1, 1});

// y = x + abs(abs(... [-3, 4])). Tensor i + 2 is the output of node i.
ModelBuilder AddsFolded(int depth) {
  ModelBuilder model = Chain({});
  GraphBuilder& graph = model.graphs[0];
  int value = graph.AddTensor(F32({2}, {-3, 4}).Constant());
  for (int i = 0; i < depth; ++i) value = graph.Apply("ABS", {}, {value}, F32({2}));
  graph.outputs = {graph.Apply("ADD", {}, {0, value}, F32({2}))};
  return model;
}

TEST(Folding, ConstantsAreComputedOnceForAllForks) {
  std::shared_ptr<Interpreter> first = MustLoad(AddsFolded(3));
  const auto fork = first->Fork();
  EXPECT_TRUE(PlacementOf(*first)[0][0].is_folded);
  EXPECT_FALSE(PlacementOf(*first)[0][3].is_folded);
  first.reset();
  ExpectOutputs(Invoke(*fork.value, {kOnes}), {F32({2}, {4, 5})});
  EXPECT_EQ(abs_calls.runs, 3);
  EXPECT_EQ(fork.value->memory().packed, 8U);
}

TEST(Folding, CanBeTurnedOff) {
  InterpreterOptions options = PlainOptions();
  options.fold = false;
  const auto interpreter = MustLoad(AddsFolded(1), options);
  for (int i = 0; i < 2; ++i) ExpectOutputs(Invoke(*interpreter, {kOnes}), {F32({2}, {4, 5})});
  EXPECT_EQ(abs_calls.runs, 2);
}

TEST(Folding, NeverTakesAStatefulNode) {
  ModelBuilder model = RunningSum();
  model.graphs[0].nodes[0].inputs[0] = model.graphs[0].AddTensor(kOnes.Constant());
  const auto interpreter = MustLoad(model);
  ExpectOutputs(Invoke(*interpreter, {kOnes}), {F32({}, {2})});
  ExpectOutputs(Invoke(*interpreter, {kOnes}), {F32({}, {4})});
}

TEST(Folding, AChainIsRunAtMostTwiceHoweverItIsRead) {
  constexpr int kDepth = 200;
  ModelBuilder model = AddsFolded(kDepth);
  for (int i = kDepth; i > 0; --i) model.graphs[0].outputs.push_back(i + 1);
  const auto interpreter = MustLoad(model);
  EXPECT_LE(abs_calls.runs, 2 * kDepth);
  EXPECT_EQ(Invoke(*interpreter, {kOnes}).value.at(kDepth / 2).values(), (Numbers{3, 4}));
}

TEST(Folding, APeekKeepsNothingUnlessTheTensorIsMaterializedMeanwhile) {
  const auto interpreter = MustLoad(AddsFolded(2));
  Subgraph& graph = interpreter->subgraph(0);
  ASSERT_OK(graph.Peek(2, [](const Tensor& tensor) {
    return tensor.data<float>()[0] == 3 ? Ok() : Invalid("wrong value");
  }));
  EXPECT_EQ(graph.tensor(2).bytes(), nullptr);
  ASSERT_OK(graph.Peek(2, [&](const Tensor&) { return graph.Materialize(2); }));
  EXPECT_EQ(graph.tensor(2).data<float>()[0], 3);
}

TEST(Folding, ShapeArithmeticLeavesTheGraphStatic) {
  ModelBuilder model = Chain({});
  GraphBuilder& graph = model.graphs[0];
  const int size =
      graph.Apply("SHAPE", {"ShapeOptions", {{"out_type", Type::kInt32}}}, {0}, I32({1}));
  const int twice = graph.Apply("ADD", {}, {size, size}, I32({1}));
  graph.outputs = {graph.Apply("FILL", {}, {twice, graph.AddInput(F32({}))}, F32({}))};
  const auto interpreter = MustLoad(model);
  EXPECT_FALSE(interpreter->subgraph(0).has_dynamic_tensors());
  ExpectOutputs(Invoke(*interpreter, {F32({3}), F32({}, {7})}), {F32({6}, Numbers(6, 7))});
}

TEST(Forks, LoadAndRunOnSeveralThreads) {
  ModelBuilder builder = Chain({});
  GraphBuilder& graph = builder.graphs[0];
  graph.tensors[0] = F32({1, 2});
  const int halves = graph.AddTensor(F16({2, 2}, {1, 2, 3, 4}).Constant());
  const int weights = graph.Apply("DEQUANTIZE", {}, {halves}, F32({2, 2}));
  graph.outputs = {graph.Apply("FULLY_CONNECTED", {}, {0, weights}, F32({1, 2}))};
  const auto model = Read(builder.Finish()).value;
  const InterpreterOptions options = OptionsFor(Backend::kCpu, 2);
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, x = 1.0 * i] {
      const auto interpreter = Interpreter::Create(model, options).value;
      ExpectOutputs(Invoke(*interpreter, {F32({1, 2}, {x, 1})}), {F32({1, 2}, {x + 2, 3 * x + 4})});
    });
  }
}

// Rows of a quantized table, and then a call of a subgraph that adds a folded constant.
ModelBuilder LookupThenCall() {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const int ids = graph.AddInput(I32({2}));
  const int table = graph.AddTensor(I8({4}, {2, 4, 6, 8}).Quantized(0.5).Constant());
  const int reals = graph.Apply("DEQUANTIZE", {}, {table}, F32({4}));
  const int rows = graph.Apply("GATHER", {}, {reals, ids}, F32({2}));
  graph.outputs = {graph.Apply("CALL", {"CallOptions", {{"subgraph", 1}}}, {rows}, F32({2}))};
  model.graphs.push_back(AddsFolded(1).graphs[0]);
  return model;
}

std::string OpsOf(const Graph& graph) {
  std::string names;
  for (const Node& node : graph.nodes) names += node.OpName() + " ";
  return names;
}

TEST(Rewrites, KeepATableSmallAndInlineACall) {
  const auto interpreter = MustLoad(LookupThenCall());
  EXPECT_EQ(OpsOf(interpreter->subgraph(0).graph()), "DEQUANTIZE GATHER DEQUANTIZE ABS ADD ");
  EXPECT_EQ(interpreter->subgraph(0).tensor(2).bytes(), nullptr);
  EXPECT_FALSE(PlacementOf(*interpreter)[0][2].is_folded);
  EXPECT_TRUE(PlacementOf(*interpreter)[1][1].is_folded);
  ExpectOutputs(Invoke(*interpreter, {I32({2}, {3, 0})}), {F32({2}, {7, 5})});
  ExpectFailure(Invoke(*interpreter, {I32({2}, {4, 0})}).status, "node 1 (GATHER)");
}

TEST(Rewrites, LeaveTheCallersKernelsAloneAndNumberTensorsAlike) {
  const auto model = Read(LookupThenCall().Finish()).value;
  OpResolver resolver = PlainOptions().resolver;
  const size_t tensors = Rewritten(*model, 0, resolver).value.graph.tensors.size();
  resolver.AddBuiltin(schema::BuiltinOperator_GATHER, {});
  resolver.AddBuiltin(schema::BuiltinOperator_ADD, {});
  const Graph kept = Rewritten(*model, 0, resolver).value.graph;
  EXPECT_EQ(OpsOf(kept), "DEQUANTIZE GATHER CALL ");
  EXPECT_EQ(kept.tensors.size(), tensors);
}

TEST(Rewrites, ACalleeWithStateIsSharedByItsCalls) {
  ModelBuilder model = Chain({"CALL", "CALL"});
  for (NodeSpec& call : model.graphs[0].nodes) call.options = {"CallOptions", {{"subgraph", 1}}};
  model.graphs.push_back(RunningSum().graphs[0]);
  ExpectOutputs(Invoke(*MustLoad(model), {kOnes}), {F32({}, {4})});
}

}  // namespace
}  // namespace flatrun::test
