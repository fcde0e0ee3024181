#include "core/checker/checker.h"

#include <cmath>

#include "core/runtime/placement.h"
#include "docs/delegates.inc"
#include "kernels/simd/delegate.h"
#include "tests/core/support/graphs.h"
#include "tests/core/support/toy_delegate.h"

namespace flatrun::test {
namespace {

using checker::BhwcView;
using checker::DeviationOf;
using checker::OwnedTensor;
using checker::OwnedTensors;

const OwnedTensors kInputs = {OwnedTensor::Of<float>({3}, {1, -2, 3})};

std::vector<float> FloatsOf(const Result<OwnedTensors>& outputs) {
  EXPECT_TRUE(outputs.status.ok()) << Status::message();
  const std::span<const float> values = outputs.value.at(0).values<float>();
  return {values.begin(), values.end()};
}

TEST(Checker, RunsWithOrWithoutADelegate) {
  const ModelFile file = Chain({"SQUARE", "NEG"}).Finish();
  const auto toy = Toy({"NEG"});
  toy->is_dynamic = false;
  EXPECT_EQ(FloatsOf(checker::Run(file, kInputs)), (std::vector<float>{-1, -4, -9}));
  EXPECT_EQ(FloatsOf(checker::Run(file, kInputs, {toy})), (std::vector<float>{-1, -4, -9}));
  EXPECT_EQ(toy->runs, 1);
}

TEST(Checker, TakesTheCallersResolver) {
  OpResolver resolver;
  AddAccumulator(resolver);
  EXPECT_EQ(FloatsOf(checker::Run(RunningSum().Finish(), kInputs, {.resolver = resolver})),
            (std::vector<float>{2}));
}

TEST(Checker, ReturnsAnyTypeAndRank) {
  for (const Literal& value : {Strings({2}, {"a", "bc"}), I4({1, 1, 1, 1, 3}, {1, -2, 3})}) {
    ModelBuilder model;
    GraphBuilder& graph = model.AddGraph();
    graph.outputs = {graph.AddInput(value.Named("same"))};
    const auto outputs =
        checker::Run(model.Finish(), {{value.type, Dims(value.dims), value.bytes}});
    ASSERT_OK(outputs.status);
    EXPECT_EQ(outputs.value[0].name, "same");
    EXPECT_EQ(outputs.value[0].shape, Shape(Dims(value.dims)));
    EXPECT_EQ(outputs.value[0].bytes, value.bytes);
  }
}

TEST(Checker, SaysWhichStepFailed) {
  const ModelFile file = Chain({"NEG", "ABS"}).Finish();
  const auto run = [&](const OwnedTensor& input, const checker::Backend& backend = {}) {
    return checker::Run(file, {input}, backend).status;
  };
  ExpectFailure(checker::Run({}, kInputs).status, "reading the model: the file is empty");
  ExpectFailure(run(kInputs[0], {.resolver = OpResolver()}), "creating the interpreter: ");
  ExpectFailure(checker::Run(file, {}).status, "setting the inputs: the model takes 1");
  ExpectFailure(run(OwnedTensor::Of<int>({1}, {1})),
                "setting the inputs: \"x\" float32[2] is given");
  ExpectFailure(run(OwnedTensor::Of<float>({2}, {1})), "takes 8 bytes, not 4");
  ExpectFailure(
      run(OwnedTensor::Of({13}, std::vector<float>(13)), {nullptr, PlainOptions().resolver}),
      "preparing: node 1 (ABS)");
  const auto toy = Toy({"NEG"});
  toy->after_run = Broken;
  ExpectFailure(run(kInputs[0], {toy}), "running: delegate \"toy\" failed to run: the toy broke");
  toy->after_compile = Broken;
  ExpectFailure(run(kInputs[0], {toy}), "applying the delegate: ");
  ExpectFailure(checker::Compare(file, kInputs, {}, {toy}).status, "the second backend: applying");
}

TEST(Checker, ViewsRanksTwoToFourAsBhwc) {
  const std::vector<int> values = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  const auto at = [&](const Shape& shape, int b, int h, int w, int c) {
    const OwnedTensor tensor = OwnedTensor::Of(shape, values);
    return BhwcView<int>::Of(tensor).value(b, h, w, c);
  };
  EXPECT_EQ(at({3, 4}, 2, 0, 0, 1), 9);
  EXPECT_EQ(at({2, 3, 2}, 1, 0, 2, 0), 10);
  EXPECT_EQ(at({1, 3, 2, 2}, 0, 2, 0, 1), 9);
  ExpectFailure(BhwcView<int>::Of(OwnedTensor::Of({12}, values)).status, "rank 2 to 4");
  ExpectFailure(BhwcView<float>::Of(OwnedTensor::Of({3, 4}, values)).status, "not float32");
}

TEST(Checker, CatchesADelegateThatIsWrongAndNamesTheNode) {
  const auto toy = Toy({"NEG", "SQUARE"});
  toy->error_in_square = 0.5;
  const auto [status, comparison] =
      checker::Compare(Chain({"NEG", "SQUARE", "NEG", "ABS"}).Finish(), kInputs, {}, {toy});
  ASSERT_OK(status);
  EXPECT_EQ(comparison.outputs.at(0).max_abs, 0.5);
  EXPECT_DOUBLE_EQ(comparison.outputs.at(0).max_rel, 0.5 / 1.5);
  ASSERT_TRUE(comparison.first_departure.has_value());
  EXPECT_EQ(comparison.first_departure->id.node, 1);
  EXPECT_EQ(comparison.first_departure->op, "SQUARE");
}

TEST(Checker, LaysAnErrorOfFusedNodesOnTheOutput) {
  const auto toy = Toy({"NEG", "SQUARE"});
  toy->after_compile = [&] {
    toy->error_in_square = toy->subsets.back().outputs.size() == 1 ? 1 : 0;
    return Ok();
  };
  const auto result = checker::Compare(Chain({"SQUARE", "NEG"}).Finish(), kInputs, {}, {toy});
  EXPECT_EQ(result.value.first_departure.value().op, "NEG");
}

TEST(Checker, PassesWhatIsWithinTheTolerance) {
  const auto toy = Toy({"SQUARE"});
  toy->error_in_square = 0.001;
  const ModelFile file = Chain({"SQUARE"}).Finish();
  EXPECT_FALSE(checker::Compare(file, kInputs, {}, {toy}).value.first_departure);
  EXPECT_TRUE(checker::Compare(file, kInputs, {}, {toy}, {.relative = 0}).value.first_departure);
}

// y = x * x - x * x, where only the first product is the toy's.
TEST(Checker, DoesNotBlameANodeThatOnlyMakesEarlierRoundingLarger) {
  ModelBuilder model = Chain({"SQUARE"});
  GraphBuilder& graph = model.graphs[0];
  graph.outputs = {graph.Apply("SUB", {}, {1, graph.Apply("MUL", {}, {0, 0}, F32({2}))}, F32({2}))};
  const auto toy = Toy({"SQUARE"});
  toy->error_in_square = 1.0 / 1024;
  const auto [status, comparison] = checker::Compare(model.Finish(), kInputs, {}, {toy});
  ASSERT_OK(status);
  EXPECT_EQ(comparison.outputs.at(0).max_abs, 1.0 / 1024);
  EXPECT_FALSE(comparison.first_departure);
}

TEST(Checker, PassesOurOwnDelegate) {
  ModelBuilder model = Chain({});
  GraphBuilder& graph = model.graphs[0];
  const int halves = graph.AddTensor(F16({2, 3}, Iota(6)).Constant());
  const int weights = graph.Apply("DEQUANTIZE", {}, {halves}, F32({2, 3}));
  const int sums = graph.Apply("FULLY_CONNECTED", {}, {0, weights}, F32({1, 2}));
  graph.outputs = {graph.Apply("ADD", {}, {sums, sums}, F32({1, 2}))};
  const checker::Backend tuned = {MakeSimdDelegate()};
  EXPECT_EQ(FloatsOf(checker::Run(model.Finish(), kInputs, tuned)), (std::vector<float>{12, 24}));
  const auto [status, comparison] = checker::Compare(model.Finish(), kInputs, {}, tuned);
  ASSERT_OK(status);
  EXPECT_EQ(comparison.outputs.at(0).max_abs, 0);
  EXPECT_FALSE(comparison.first_departure);
}

TEST(Checker, PassesTheManualsDelegate) {
  const ModelFile file = Chain({"NEG", "ABS", "NEG", "NEG"}).Finish();
  const auto negator = std::make_shared<Negator>();
  EXPECT_EQ(FloatsOf(checker::Run(file, kInputs, {negator})), (std::vector<float>{1, 2, 3}));
  EXPECT_EQ(CheckNegator(file, kInputs), "it agrees");
  EXPECT_EQ(ExecutionPlanOf(MustLoad(Chain({"NEG"}), With({negator}))->subgraph(0))[0].delegate,
            negator.get());
}

double Distance(const Literal& a, const Literal& b) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  graph.outputs = {graph.AddTensor(a.Constant()), graph.AddTensor(b.Constant())};
  const auto interpreter = MustLoad(model);
  return DeviationOf(interpreter->subgraph(0).output(0), interpreter->subgraph(0).output(1))
      .max_abs;
}

TEST(Deviation, OfEveryKindOfValue) {
  EXPECT_EQ(Distance(F32({2}, {NAN, INFINITY}), F32({2}, {NAN, INFINITY})), 0);
  EXPECT_EQ(Distance(F32({1}, {1}), F32({1}, {NAN})), INFINITY);
  EXPECT_EQ(Distance(F32({1}), F32({1, 1})), INFINITY);
  EXPECT_EQ(Distance(F16({1}, {1}), F16({1}, {1.5})), 0.5);
  EXPECT_EQ(Distance(C64({1}, {1, 2}), C64({1}, {1, 5})), 3);
  EXPECT_EQ(Distance(I64({1}, {INT64_MAX}), I64({1}, {INT64_MAX - 1})), 1);
  EXPECT_EQ(Distance(Strings({1}, {"a"}), Strings({1}, {"b"})), INFINITY);
}

}  // namespace
}  // namespace flatrun::test
