// Loading, resolving, resizing, state and subgraphs.
#include "core/graph/options.h"
#include "core/graph/validate.h"
#include "tests/core/support/graphs.h"

namespace flatrun::test {
namespace {

const Literal kPair = F32({2}, {-1, 2});

TEST(Interpreter, RunsAGraphBuiltInCode) {
  const auto model = std::make_shared<Model>();
  Graph& graph = model->graphs.emplace_back();
  const int x = graph.AddTensor({.name = "x", .shape = {2}}), y = graph.AddTensor({.name = "y"});
  flatbuffers::FlatBufferBuilder out;
  const auto relu = schema::CreateAddOptions(out, schema::ActivationFunctionType_RELU);
  graph.AddNode(schema::BuiltinOperator_ADD, {x, x}, {y}, MakeOptions(out, relu));
  graph.inputs = {x};
  graph.outputs = {y};
  ASSERT_OK(Validate(*model));
  ExpectOutputs(Invoke(*Interpreter::Create(model, PlainOptions()).value, {kPair}),
                {F32({2}, {0, 4})});
}

TEST(Interpreter, RefusesWhatDoesNotExist) {
  ExpectFailure(Interpreter::Create(nullptr, PlainOptions()).status, "no subgraph");
  const auto interpreter = MustLoad(Chain({"ABS"}));
  ExpectFailure(interpreter->Run(1), "subgraph 1 does not exist");
  ExpectFailure(interpreter->subgraph(0).ResizeInput(1, {2}), "input 1 does not exist");
}

TEST(Interpreter, ChecksANodeAgainstItsKernelsSignature) {
  ModelBuilder model = Chain({"ABS"});
  GraphBuilder& graph = model.graphs[0];
  const auto load = [&] { return Load(model.Finish(), PlainOptions()).status; };
  graph.nodes[0].inputs = {0, 0};
  ExpectFailure(load(), "node 0 (ABS): it has 2 inputs, but takes at most 1");
  graph.nodes[0].inputs = {kAbsent};
  ExpectFailure(load(), "its x is missing");
  graph.nodes[0].inputs = {graph.AddInput(I32({2}).Named("ids"))};
  ExpectFailure(load(), "x \"ids\" is int32, not one of float32");
}

// Keeps the first `count` elements; or, if that is negative, forgets to write its output.
struct Head {
  static constexpr Signature kSignature = {{{{"x", Type::kFloat32}}}, 1, kDynamicOutputs};
  int count;

  static Status Prepare(OpContext&) { return Ok(); }
  Status Run(OpContext& op) const {
    if (count < 0) return Ok();
    FLATRUN_TRY(op.output(0).CopyFrom(op.input(0)));
    return op.output(0).SetShape({count});
  }
};

OpResolver::Factory HeadOf(int count) {
  return [count](const Node&) { return MakeKernel(Head{count}); };
}

TEST(Resolver, ListsEveryMissingOperatorOnce) {
  ExpectFailure(Load(Chain({"Foo", "ABS", "Bar", "Foo"}).Finish(), PlainOptions()).status,
                "does not have: Foo, Bar");
}

TEST(Resolver, TheLatestAddedKernelWins) {
  InterpreterOptions options = PlainOptions();
  options.resolver.AddCustom("Head", HeadOf(0));
  options.resolver.AddCustom("Head", HeadOf(2));
  options.resolver.AddBuiltin(schema::BuiltinOperator_NEG, HeadOf(1));
  ExpectOutputs(Invoke(*MustLoad(Chain({"Head", "NEG"}), options), {kPair}), {F32({1}, {-1})});
}

TEST(Resolver, AFaultyKernelIsAnError) {
  const ModelFile file = Chain({"Head", "ABS"}).Finish();
  InterpreterOptions options = PlainOptions();
  options.resolver.AddCustom("Head", [](const Node&) { return nullptr; });
  ExpectFailure(Load(file, options).status, "node 0 (Head): the resolver made no kernel");
  options.resolver.AddCustom("Head", HeadOf(-1));
  ExpectFailure(Load(file, options).value->Run(0), "no value");
}

TEST(Resize, PreparesOnlyWhenAShapeChanges) {
  const auto interpreter = MustLoad(Chain({"ABS", "NEG"}));
  for (int i = 0; i < 2; ++i) ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {-1, -2})});
  EXPECT_EQ(abs_calls.prepares, 1);
  ExpectOutputs(Invoke(*interpreter, {F32({500}, Iota(500))}), {F32({500}, Iota(500, -1, -1))});
  ExpectOutputs(Invoke(*interpreter, {F32({0})}), {F32({0})});
  EXPECT_EQ(abs_calls.prepares, 3);
}

TEST(Resize, AfterARefusedShapeNoOutputDanglesAndTheModelWorks) {
  const auto interpreter = MustLoad(Chain({"NEG", "ABS"}));
  ExpectFailure(Invoke(*interpreter, {F32({13})}).status, "node 1 (ABS): 13 is unlucky");
  EXPECT_EQ(interpreter->subgraph(0).output(0).bytes(), nullptr);
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {1, 2})});
}

TEST(Resize, AnInputWithAShapeButNoRoomIsRefused) {
  const auto interpreter = MustLoad(Chain({"ABS"}));
  ASSERT_OK(interpreter->subgraph(0).input(0).SetShape({1000}));
  ExpectFailure(interpreter->Run(0), "\"x\" float32[1000] has no data");
}

// The places of the true elements, as floats: NEG and the SHAPE of that follow the late WHERE.
ModelBuilder Places() {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const int places = graph.Apply("WHERE", {}, {graph.AddInput(Bool({3}))}, I64({1, 1}));
  const int reals = graph.Apply("ABS", {}, {graph.Apply("CAST", {}, {places}, F32({}))}, F32({}));
  const OpOptions as_int32 = {"ShapeOptions", {{"out_type", Type::kInt32}}};
  graph.outputs = {reals, graph.Apply("SHAPE", as_int32, {reals}, I32({2}))};
  return model;
}

TEST(DynamicTensors, WhatFollowsIsPreparedWhenItsSizeChanges) {
  const auto interpreter = MustLoad(Places());
  ExpectOutputs(Invoke(*interpreter, {Bool({3}, {1, 0, 1})}),
                {F32({2, 1}, {0, 2}), I32({2}, {2, 1})});
  const int prepares = abs_calls.prepares;
  ExpectOutputs(Invoke(*interpreter, {Bool({3}, {0, 1, 1})}),
                {F32({2, 1}, {1, 2}), I32({2}, {2, 1})});
  EXPECT_EQ(abs_calls.prepares, prepares);
  ExpectOutputs(Invoke(*interpreter, {Bool({3})}), {F32({0, 1}), I32({2}, {0, 1})});
  ExpectFailure(Invoke(*interpreter, {Bool({13}, Numbers(13, 1))}).status, "unlucky");
  ExpectOutputs(Invoke(*interpreter, {Bool({2}, {0, 1})}), {F32({1, 1}, {1}), I32({2}, {1, 1})});
}

TEST(DynamicTensors, ALaterStageFollowsAShapeThatAnEarlierOneMeasured) {
  ModelBuilder model = Chain({"Head"});
  GraphBuilder& graph = model.graphs[0];
  const int size =
      graph.Apply("SHAPE", {"ShapeOptions", {{"out_type", Type::kInt32}}}, {0}, I32({1}));
  std::swap(graph.nodes[0], graph.nodes[1]);
  graph.outputs = {graph.Apply("BROADCAST_TO", {}, {1, size}, F32({}))};
  InterpreterOptions options = PlainOptions();
  options.resolver.AddCustom("Head", HeadOf(1));
  const auto interpreter = MustLoad(model, options);
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {-1, -1})});
  ExpectOutputs(Invoke(*interpreter, {F32({3}, {4, 5, 6})}), {F32({3}, {4, 4, 4})});
}

TEST(Variables, SurviveRunsAndResizesButNotAResetOrAFork) {
  const auto interpreter = MustLoad(RunningSum());
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({}, {1})});
  ExpectOutputs(Invoke(*interpreter, {F32({3}, {1, 2, 3})}), {F32({}, {7})});
  ExpectOutputs(Invoke(*interpreter->Fork().value, {kPair}), {F32({}, {1})});
  ASSERT_OK(interpreter->Reset());
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({}, {1})});
}

TEST(Variables, AnInt8OneStartsAtItsZeroPoint) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  graph.outputs = {graph.AddTensor(I8({2}).Quantized(1, -5).Variable())};
  ExpectOutputs(Invoke(*MustLoad(model), {}), {I8({2}, {-5, -5})});
}

TEST(Variables, ANodeMayWriteOneButNotChangeItsShape) {
  ModelBuilder model = Chain({});
  GraphBuilder& graph = model.graphs[0];
  const int previous = graph.AddTensor(F32({2}).Variable());
  graph.outputs = {graph.Apply("ABS", {}, {previous}, F32({2}))};
  graph.nodes.push_back({"NEG", {}, {0}, {previous}});
  const auto interpreter = MustLoad(model);
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {0, 0})});
  ExpectFailure(Invoke(*interpreter, {F32({500})}).status, "cannot take the shape [500]");
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {1, 2})});
}

TEST(Subgraphs, ALoopRunsItsCallees) {
  ExpectOutputs(Invoke(*MustLoad(CountingLoop(3, 10)), {I32({}, {2})}), {I32({}, {11})});
}

// Subgraph i calls subgraph i + 1, and the last calls `last_callee`, if it is given.
ModelBuilder NestedCalls(int count, int last_callee = kAbsent) {
  ModelBuilder model;
  for (int i = 1; i <= count; ++i) {
    const int callee = i < count ? i : last_callee;
    model.graphs.push_back(Chain({callee == kAbsent ? "NEG" : "CALL"}).graphs[0]);
    if (callee == kAbsent) continue;
    model.graphs.back().nodes[0].options = {"CallOptions", {{"subgraph", callee}}};
  }
  return model;
}

TEST(Subgraphs, RecursionAndDeepNestingAreRefused) {
  const auto run = [](const ModelBuilder& model) {
    return RunModel(model.Finish(), {kPair}, Backend::kReference);
  };
  ExpectOutputs(run(NestedCalls(kMaxCallDepth)), {F32({2}, {1, -2})});
  ExpectFailure(run(NestedCalls(kMaxCallDepth + 1)).status, "nest deeper than");
  ExpectFailure(run(NestedCalls(2, 0)).status, "subgraph 0 calls itself");
  ExpectFailure(run(NestedCalls(2, 5)).status, "subgraph 5 does not exist");
}

TEST(Signatures, EachRunsItsOwnSubgraph) {
  ModelBuilder model = Chain({"ABS"});
  model.graphs.push_back(Chain({"NEG"}).graphs[0]);
  model.signatures = {{"negate", 1, {{"in", 0}}, {{"out", 1}}}};
  const auto interpreter = MustLoad(model);
  const SignatureDef& signature = interpreter->model().signatures.at(0);
  EXPECT_EQ(signature.key, "negate");
  EXPECT_EQ(signature.outputs.at(0).name, "out");
  ExpectOutputs(Invoke(*interpreter, {kPair}, signature.subgraph), {F32({2}, {1, -2})});
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {1, 2})});
}

}  // namespace
}  // namespace flatrun::test
