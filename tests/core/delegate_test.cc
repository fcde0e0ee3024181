// The rules of docs/delegates.md.
#include "kernels/simd/delegate.h"
#include "core/runtime/placement.h"
#include "tests/core/support/graphs.h"
#include "tests/core/support/toy_delegate.h"

namespace flatrun::test {
namespace {

const Literal kPair = F32({2}, {-1, 2});

// "toy[0,1] [2] ": each step's delegate and nodes.
std::string PlanOf(const Interpreter& interpreter) {
  std::string text;
  for (const PlanEntry& entry : ExecutionPlanOf(interpreter.subgraph(0))) {
    if (entry.delegate != nullptr) text += entry.delegate->name();
    text += Format("{} ", Dims(entry.nodes));
  }
  return text;
}

TEST(Delegate, TakesAllNodesAsOneStep) {
  const auto toy = Toy({"NEG", "SQUARE"});
  const auto interpreter = MustLoad(Chain({"SQUARE", "NEG"}), With({toy}));
  EXPECT_EQ(PlanOf(*interpreter), "toy[0,1] ");
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {-1, -4})});
  EXPECT_EQ(toy->runs, 1);
}

// NEG and ADD are neighbours, but as one subset they would both feed ABS and wait for it.
TEST(Delegate, SubsetsFormNoCycleAndAreToldTheirEdges) {
  ModelBuilder model = Chain({"NEG", "ABS"});
  GraphBuilder& graph = model.graphs[0];
  graph.outputs = {graph.Apply("NEG", {}, {graph.Apply("ADD", {}, {1, 2}, F32({2}))}, F32({2}))};
  const auto toy = Toy({"NEG", "ADD"});
  const auto interpreter = MustLoad(model, With({toy}));
  EXPECT_EQ(PlanOf(*interpreter), "toy[0] [1] toy[2,3] ");
  ASSERT_EQ(toy->subsets.size(), 2U);
  EXPECT_EQ(toy->subsets[1].nodes, (Ints{2, 3}));
  EXPECT_EQ(toy->subsets[1].inputs, (Ints{1, 2}));
  EXPECT_EQ(toy->subsets[1].outputs, (Ints{4}));
  EXPECT_STREQ(PlacementOf(*interpreter)[0][1].reason, "not a toy operator");
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {-2, 0})});
}

TEST(Delegate, SeveralApplyInTurn) {
  const auto first = Toy({"NEG"}), second = Toy({"NEG", "SQUARE"});
  const auto interpreter = MustLoad(Chain({"SQUARE", "NEG"}), With({first}));
  ASSERT_OK(interpreter->ApplyDelegate(second));
  EXPECT_EQ(PlacementOf(*interpreter)[0][0].delegate, second.get());
  EXPECT_EQ(PlacementOf(*interpreter)[0][1].delegate, first.get());
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {-1, -4})});
  ExpectFailure(interpreter->ApplyDelegate(first), "applied already");
  ExpectFailure(interpreter->ApplyDelegate(nullptr), "null");
}

TEST(Delegate, IsNotOfferedANodeWithTheCallersKernel) {
  const auto toy = Toy({"Accumulate"});
  const auto interpreter = MustLoad(RunningSum(), With({toy}));
  EXPECT_EQ(toy->offers, 0);
  EXPECT_STREQ(PlacementOf(*interpreter)[0][0].reason, "the caller supplied its kernel");
}

ModelBuilder NegThenReshapeByInput() {
  ModelBuilder model = Chain({"NEG"});
  GraphBuilder& graph = model.graphs[0];
  graph.outputs = {graph.Apply("RESHAPE", {}, {1, graph.AddInput(I32({2}))}, F32({}))};
  return model;
}

TEST(DynamicDelegate, IsAppliedBesideDynamicTensorsAndFollowsResizes) {
  const auto interpreter = MustLoad(NegThenReshapeByInput(), With({Toy({"NEG"})}));
  ExpectOutputs(Invoke(*interpreter, {F32({3}, {1, 2, 3}), I32({2}, {3, 1})}),
                {F32({3, 1}, {-1, -2, -3})});
  EXPECT_EQ(PlanOf(*interpreter), "toy[0] [1] ");
}

TEST(DynamicDelegate, OursIsOne) {
  ModelBuilder model = Chain({"ADD"});
  model.graphs[0].nodes[0].inputs = {0, 0};
  const auto interpreter = MustLoad(model, With({MakeSimdDelegate()}));
  ExpectOutputs(Invoke(*interpreter, {F32({3}, {1, 2, 3})}), {F32({3}, {2, 4, 6})});
  EXPECT_EQ(PlanOf(*interpreter), "cpu[0] ");
}

TEST(StaticDelegate, IsNeverAskedAboutAGraphWithDynamicTensors) {
  const auto toy = Toy({"NEG", "ADD"});
  toy->is_dynamic = false;
  const auto interpreter = MustLoad(NegThenReshapeByInput(), With({toy}));
  EXPECT_EQ(PlanOf(*interpreter), "[0] [1] ");
  ASSERT_OK(interpreter->subgraph(0).ResizeInput(0, {3}));
  ASSERT_OK(MustLoad(CountingLoop(1, 2), With({toy}))->Run(0));
  EXPECT_EQ(toy->offers, 0);
}

TEST(StaticDelegate, FixesTheShapesAtWhichItWasApplied) {
  const auto toy = Toy({"NEG"});
  toy->is_dynamic = false;
  const auto interpreter = MustLoad(Chain({"NEG"}));
  ASSERT_OK(interpreter->subgraph(0).ResizeInput(0, {1}));
  ASSERT_OK(interpreter->ApplyDelegate(toy));
  const char* const why = "cannot be resized: delegate \"toy\" does not allow dynamic tensors";
  ExpectFailure(interpreter->subgraph(0).ResizeInput(0, {2}), why);
  ExpectFailure(Invoke(*interpreter, {kPair}).status, why);
  ExpectOutputs(Invoke(*interpreter, {F32({1}, {5})}), {F32({1}, {-5})});
  EXPECT_EQ(toy->runs, 1);
}

// y = -(x * x), with the toy on both sides of a plain kernel.
class FailingDelegate : public testing::Test {
 protected:
  void ExpectItRunsAsBefore(const char* failure) {
    ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {-1, -4})});
    ASSERT_EQ(interpreter->delegate_failures().size(), 1U);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, failure, interpreter->delegate_failures()[0].message);
    ExpectOutputs(Invoke(*interpreter, {F32({2}, {3, 0})}), {F32({2}, {-9, 0})});
    EXPECT_EQ(PlanOf(*interpreter), "[0] [1] [2] [3] ");
  }

  std::shared_ptr<ToyDelegate> toy = Toy({"NEG", "SQUARE"});
  std::shared_ptr<Interpreter> interpreter = MustLoad(Chain({"NEG", "ABS", "SQUARE", "NEG"}));
};

TEST_F(FailingDelegate, InItsSecondCompile) {
  toy->after_compile = [&] { return toy->subsets.size() == 2 ? Broken() : Ok(); };
  ExpectFailure(interpreter->ApplyDelegate(toy), "\"toy\" failed to compile: the toy broke");
  ExpectItRunsAsBefore("failed to compile");
}

TEST_F(FailingDelegate, ByAskingForTooMuchScratch) {
  toy->scratch_bytes = UINT64_MAX;
  ExpectFailure(interpreter->ApplyDelegate(toy), "a step needs");
  ExpectItRunsAsBefore("failed to compile");
}

TEST_F(FailingDelegate, InARunAfterWritingWrongOutputs) {
  toy->error_in_square = 100;
  toy->after_run = [&] { return toy->runs == 2 ? Broken() : Ok(); };
  ASSERT_OK(interpreter->ApplyDelegate(toy));
  ExpectItRunsAsBefore("\"toy\" failed to run: the toy broke");
}

TEST_F(FailingDelegate, InACopyFromItsBuffer) {
  toy->after_copy = Broken;
  ASSERT_OK(interpreter->ApplyDelegate(toy));
  ASSERT_OK(interpreter->buffers().Set(interpreter->subgraph(0).tensor(1), *toy, 1));
  ExpectFailure(interpreter->Run(0), "failed to copy from a buffer: the toy broke");
  ExpectItRunsAsBefore("failed to copy");
}

TEST_F(FailingDelegate, ForOneShapeIsAskedAgainForTheNext) {
  ASSERT_OK(interpreter->ApplyDelegate(toy));
  toy->after_compile = Broken;
  ExpectOutputs(Invoke(*interpreter, {F32({1}, {3})}), {F32({1}, {-9})});
  toy->after_compile = Ok;
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {-1, -4})});
  EXPECT_EQ(PlanOf(*interpreter), "toy[0] [1] toy[2,3] ");
}

class Handles : public testing::Test {
 protected:
  void Load(const std::vector<std::string>& ops) {
    interpreter = MustLoad(Chain(ops), With({toy, other}));
  }
  Tensor& tensor(int index) const { return interpreter->subgraph(0).tensor(index); }
  BufferHandles& buffers() const { return interpreter->buffers(); }

  std::shared_ptr<ToyDelegate> toy = Toy({"NEG"}), other = Toy({"SQUARE"});
  std::shared_ptr<Interpreter> interpreter;
};

TEST_F(Handles, OnBothEndsNothingIsCopiedUntilTheHostReads) {
  Load({"NEG"});
  ASSERT_OK(buffers().Set(tensor(0), *toy, 10));
  ASSERT_OK(buffers().Set(tensor(1), *toy, 11));
  toy->buffers[10] = {3, 4};
  buffers().SetStale(tensor(0), true);
  ASSERT_OK(interpreter->Run(0));
  EXPECT_TRUE(buffers().IsStale(tensor(1)));
  EXPECT_EQ(toy->copies, 0);
  for (int i = 0; i < 2; ++i) ASSERT_OK(buffers().MakeReadable(tensor(1)));
  EXPECT_EQ(toy->copies, 1);
  EXPECT_EQ(tensor(1).data<float>()[1], -4);
}

TEST_F(Handles, AnyOtherReaderGetsACopy) {
  for (const char* reader : {"ABS", "SQUARE"}) {
    Load({"NEG", reader});
    ASSERT_OK(buffers().Set(tensor(1), *toy, 1));
    ExpectOutputs(Invoke(*interpreter, {F32({2}, {-1, 0})}), {F32({2}, {1, 0})});
  }
  interpreter = MustLoad(NegThenReshapeByInput(), With({toy}));
  ASSERT_OK(buffers().Set(tensor(1), *toy, 1));
  ExpectOutputs(Invoke(*interpreter, {kPair, I32({2}, {1, 2})}), {F32({1, 2}, {1, -2})});
  EXPECT_EQ(toy->copies, 3);
}

TEST_F(Handles, ATensorBelongsToOneDelegate) {
  Load({"NEG"});
  ASSERT_OK(buffers().Set(tensor(0), *toy, 1));
  ExpectFailure(buffers().Set(tensor(0), *other, 2), "belongs to delegate \"toy\"");
  EXPECT_EQ(buffers().Get(tensor(0), *toy), 1);
  EXPECT_EQ(buffers().Get(tensor(0), *other), kNoBuffer);
  ExpectFailure(buffers().Set(tensor(1), *Toy({}), 2), "has not been applied");
  ASSERT_OK(buffers().Set(tensor(0), *toy, kNoBuffer));
  ASSERT_OK(buffers().Set(tensor(0), *other, 2));
}

TEST_F(Handles, EachIsFreedOnce) {
  Load({"NEG"});
  for (const int handle : {1, 1, 2}) ASSERT_OK(buffers().Set(tensor(0), *toy, handle));
  ASSERT_OK(buffers().Set(tensor(1), *toy, 2));
  EXPECT_EQ(toy->freed, (Ints{1}));
  interpreter.reset();
  EXPECT_EQ(toy->freed, (Ints{1, 2}));
}

}  // namespace
}  // namespace flatrun::test
