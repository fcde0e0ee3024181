#include <gtest/gtest.h>

#include <string>

#include "core/runtime/interpreter.h"
#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

Literal Int(int value) { return I32({}, {static_cast<double>(value)}); }

// Adds the graph x -> op(x, operand).
void AddArithmetic(ModelBuilder& model, const std::string& op, int operand) {
  GraphBuilder& graph = model.AddGraph();
  const Ints operands = {graph.AddInput(Int(0)), graph.AddTensor(Int(operand).Constant())};
  graph.outputs = {graph.Apply(op, {}, operands, Int(0))};
}

// Subgraph 1 adds 10, and subgraph 2 doubles.
ModelFile Calling(const std::string& op, const OpOptions& options, const Literals& inputs) {
  ModelBuilder model;
  GraphBuilder& main = model.AddGraph();
  for (const Literal& input : inputs) main.AddInput(input);
  main.outputs = {main.Apply(op, options, main.inputs, Int(0))};
  AddArithmetic(model, "ADD", 10);
  AddArithmetic(model, "MUL", 2);
  return model.Finish();
}

void ExpectCall(const std::string& op, const OpOptions& options, const Literals& inputs,
                const Outcome& expected) {
  for (const Backend backend : kBackends) {
    const Result<Literals> got = RunModel(Calling(op, options, inputs), inputs, backend);
    expected.error.empty() ? ExpectOutputs(got, expected.outputs)
                           : ExpectFailure(got.status, expected.error);
  }
}

OpOptions Branches(int then, int otherwise) {
  return {"IfOptions", {{"then_subgraph_index", then}, {"else_subgraph_index", otherwise}}};
}

TEST(Call, RunsTheNamedSubgraph) {
  ExpectCall("CALL", {"CallOptions", {{"subgraph", 2}}}, {Int(4)}, Int(8));
  ExpectCall("CALL", {"CallOptions", {{"subgraph", 1}}}, {I32({2}, {1, 2})}, I32({2}, {11, 12}));
  ExpectCall("STABLEHLO_COMPOSITE",
             {"StableHLOCompositeOptions", {{"name", "any"}, {"decomposition_subgraph_index", 1}}},
             {Int(4)}, Int(14));
}

TEST(Call, RefusesASubgraphThatDoesNotFit) {
  ExpectCall("CALL", {"CallOptions", {{"subgraph", 3}}}, {Int(4)},
             Fails("subgraph 3 does not exist"));
  ExpectCall("CALL", {}, {Int(4)}, Fails("calls itself"));
  ExpectCall("CALL", {"CallOptions", {{"subgraph", 1}}}, {Int(4), Int(5)}, Fails("has 1 inputs"));
  ExpectCall("CALL", {"CallOptions", {{"subgraph", 1}}}, {F32({})}, Fails("cannot take the value"));
}

TEST(If, TakesOneBranch) {
  ExpectCall("IF", Branches(1, 2), {Bool({}, {1}), Int(4)}, Int(14));
  ExpectCall("IF", Branches(1, 2), {Bool({1}, {0}), Int(4)}, Int(8));
  ExpectCall("IF", Branches(1, 2), {Bool({2}), Int(4)}, Fails("single bool"));
}

TEST(Case, TakesTheLastBranchForAnIndexOutOfRange) {
  const OpOptions branches = {"StablehloCaseOptions", {{"branch_subgraph_indices", Ints{1, 2}}}};
  ExpectCall("STABLEHLO_CASE", branches, {Int(0), Int(4)}, Int(14));
  ExpectCall("STABLEHLO_CASE", branches, {Int(-1), Int(4)}, Int(8));
  ExpectCall("STABLEHLO_CASE", {}, {Int(0), Int(4)}, Fails("no branches"));
}

// while (n > 0) { n += step; a, b = b, a; if (grows) a = [a, b] }, with `step` passed on unchanged.
ModelFile Looping(bool grows, const std::string& op = "WHILE",
                  const std::string& table = "WhileOptions") {
  ModelBuilder model;
  const Literal list = F32({1}).Dynamic({-1});
  for (int i = 0; i < 3; ++i) {
    GraphBuilder& graph = model.AddGraph();
    for (const Literal& value : {Int(0), Int(0), list, list}) graph.AddInput(value);
  }
  GraphBuilder &main = model.graphs[0], &condition = model.graphs[1], &body = model.graphs[2];
  const Ints results = {main.AddTensor(Int(0)), main.AddTensor(Int(0)), main.AddTensor(list),
                        main.AddTensor(list)};
  main.nodes.push_back({op,
                        {table, {{"cond_subgraph_index", 1}, {"body_subgraph_index", 2}}},
                        main.inputs,
                        results});
  main.outputs = {results[2], results[3]};
  condition.outputs = {
      condition.Apply("GREATER", {}, {0, condition.AddTensor(Int(0).Constant())}, Bool({}))};
  body.outputs = {body.Apply("ADD", {}, {0, 1}, Int(0)), 1,
                  grows ? body.Apply("CONCATENATION", {}, {3, 2}, list) : 3, 2};
  return model.Finish();
}

const Literal kA = F32({1}, {1}), kB = F32({1}, {2});

TEST(While, HandsAllValuesOnAtOnce) {
  for (const Backend backend : kBackends) {
    const auto model = Load(Looping(false), backend).value;
    ExpectOutputs(Invoke(*model, {Int(3), Int(-1), kA, kB}), {kB, kA});
    ExpectOutputs(Invoke(*model, {Int(4), Int(-2), kA, kB}), {kA, kB});
    ExpectOutputs(Invoke(*model, {Int(0), Int(-1), kA, F32({2}, {3, 4})}), {kA, F32({2}, {3, 4})});
  }
  ExpectOutputs(RunModel(Looping(false, "STABLEHLO_WHILE", "StablehloWhileOptions"),
                         {Int(1), Int(-1), kA, kB}, Backend::kCpu),
                {kB, kA});
}

TEST(While, LetsValuesGrow) {
  for (const Backend backend : kBackends) {
    const auto model = Load(Looping(true), backend).value;
    for (int run = 0; run < 2; ++run) {
      ExpectOutputs(Invoke(*model, {Int(3), Int(-1), kA, kB}),
                    {F32({5}, {2, 1, 1, 2, 1}), F32({3}, {1, 2, 1})});
    }
  }
}

TEST(While, StopsAnEndlessLoopAtItsDeadline) {
  const auto model = Load(Looping(false), Backend::kCpu).value;
  *model->subgraph(0).input(0).data<int32_t>() = 1;
  EXPECT_EQ(model->Run(0, {.timeout_ms = 5}).code(), Code::kTimeout);
  ExpectOutputs(Invoke(*model, {Int(1), Int(-1), kA, kB}), {kB, kA});
}

}  // namespace
}  // namespace flatrun::test
