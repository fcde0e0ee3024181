// Limits on a run, and ways to watch one.
#include <atomic>
#include <thread>

#include "core/graph/reader.h"
#include "tests/core/support/graphs.h"
#include "tests/core/support/toy_delegate.h"

namespace flatrun::test {
namespace {

const Literal kPair = F32({2}, {-1, 2});

Status Pause() { return Status(Code::kPaused); }

std::unique_ptr<Interpreter> LoadCapped(const ModelFile& file, uint64_t cap) {
  const auto model = std::make_shared<Model>(cap);
  if (!ReadModel({file}, *model).ok()) return nullptr;
  return Interpreter::Create(model, PlainOptions()).value;
}

TEST(MemoryCap, RefusesAnInputOrAnArenaAndLeavesTheModelWorking) {
  const ModelFile file = Chain({"NEG", "ABS"}).Finish();
  const auto interpreter = LoadCapped(file, 10'000);
  Subgraph& graph = interpreter->subgraph(0);
  EXPECT_EQ(graph.ResizeInput(0, {5000}).code(), Code::kLimit);
  EXPECT_EQ(graph.input(0).shape(), Shape{2});
  ASSERT_OK(interpreter->Run(0));
  ExpectFailure(Invoke(*interpreter, {F32({2000})}).status, "memory cap of 10000");
  EXPECT_EQ(graph.output(0).bytes(), nullptr);
  ExpectOutputs(Invoke(*interpreter, {kPair}), {F32({2}, {1, 2})});
}

TEST(MemoryCap, AtEveryCapALoopGivesItsResultOrALimit) {
  const ModelFile file = CountingLoop(3, 10).Finish();
  int results = 0;
  for (int cap = 0; cap < 1000; cap += 10) {
    const auto interpreter = LoadCapped(file, cap);
    if (interpreter == nullptr) continue;
    const Result<Literals> outputs = Invoke(*interpreter, {I32({}, {2})});
    if (outputs.status.code() == Code::kLimit) continue;
    ExpectOutputs(outputs, {I32({}, {11})});
    ++results;
  }
  EXPECT_GT(results, 0);
  EXPECT_LT(results, 100);
}

TEST(RunControl, ATimeOutEndsAnEndlessLoopAndOnlyThatRun) {
  const auto interpreter = MustLoad(CountingLoop(0, 10));
  EXPECT_EQ(interpreter->Run(0, {.timeout_ms = 5}).code(), Code::kTimeout);
  ExpectOutputs(Invoke(*interpreter, {I32({}, {12})}), {I32({}, {12})});
}

TEST(RunControl, AnotherThreadCancels) {
  const auto interpreter = MustLoad(CountingLoop(0, 10));
  std::atomic<bool> has_ended = false;
  std::thread canceller([&] {
    for (; !has_ended; std::this_thread::yield()) interpreter->control().Cancel();
  });
  EXPECT_EQ(interpreter->Run(0).code(), Code::kCancelled);
  has_ended = true;
  canceller.join();
  ExpectOutputs(Invoke(*interpreter, {I32({}, {12})}), {I32({}, {12})});
}

TEST(RunControl, ALateCancelDoesNotReachTheNextPrepare) {
  const auto toy = Toy({"NEG"});
  const auto interpreter = MustLoad(Chain({"NEG"}), With({toy}));
  toy->after_compile = [&] { return interpreter->control().Poll(); };
  interpreter->control().Cancel();
  ASSERT_OK(interpreter->subgraph(0).ResizeInput(0, {3}));
  ASSERT_OK(interpreter->subgraph(0).Prepare());
}

TEST(RunControl, ACancelWhileCompilingDoesNotCostTheDelegate) {
  const auto toy = Toy({"NEG"});
  const auto interpreter = MustLoad(Chain({"NEG"}), With({toy}));
  toy->after_compile = [] { return Fail(Code::kCancelled, "cancelled"); };
  EXPECT_EQ(Invoke(*interpreter, {F32({3})}).status.code(), Code::kCancelled);
  toy->after_compile = Ok;
  ASSERT_OK(interpreter->Run(0));
  EXPECT_EQ(toy->runs, 1);
}

TEST(RunControl, ARunCannotStartWithinARun) {
  const auto toy = Toy({"NEG"});
  const auto interpreter = MustLoad(Chain({"NEG"}), With({toy}));
  toy->after_run = [&] { return interpreter->Run(0); };
  ExpectFailure(interpreter->Run(0), "already running");
  toy->after_run = [&] { return interpreter->Reset(); };
  ExpectFailure(interpreter->Run(0), "already running");
}

TEST(Pause, ResumeGoesOnAfterEachSubset) {
  const auto toy = Toy({"NEG"});
  toy->after_run = Pause;
  const auto interpreter = MustLoad(Chain({"NEG", "ABS", "NEG"}), With({toy}));
  EXPECT_EQ(Invoke(*interpreter, {kPair}).status.code(), Code::kPaused);
  EXPECT_EQ(abs_calls.runs, 0);
  EXPECT_EQ(interpreter->Resume(0).code(), Code::kPaused);
  ASSERT_OK(interpreter->Resume(0));
  EXPECT_EQ(toy->runs, 2);
  EXPECT_EQ(interpreter->subgraph(0).output(0).data<float>()[1], -2);
  ExpectFailure(interpreter->Resume(0), "no paused run");
}

TEST(Pause, AResizeOrAResetRulesOutResuming) {
  const auto toy = Toy({"NEG"});
  toy->after_run = Pause;
  const auto interpreter = MustLoad(Chain({"NEG", "ABS"}), With({toy}));
  EXPECT_EQ(interpreter->Run(0).code(), Code::kPaused);
  ASSERT_OK(interpreter->subgraph(0).ResizeInput(0, {500}));
  ExpectFailure(interpreter->Resume(0), "resized while the run was paused");
  EXPECT_EQ(interpreter->Run(0).code(), Code::kPaused);
  ASSERT_OK(interpreter->Reset());
  ExpectFailure(interpreter->Resume(0), "no paused run");
}

TEST(Pause, IsAnErrorInACallee) {
  ModelBuilder model = Chain({"CALL"});
  model.graphs[0].nodes[0].options = {"CallOptions", {{"subgraph", 1}}};
  model.graphs.push_back(Chain({"NEG"}).graphs[0]);
  const auto toy = Toy({"NEG"});
  toy->after_run = Pause;
  InterpreterOptions options = With({toy});
  options.rewrite = false;
  ExpectFailure(MustLoad(model, options)->Run(0), "node 0 (CALL): only a delegate in the subgraph");
}

TEST(Profiler, ChargesASubsetsTimeToItsFirstNode) {
  const auto toy = Toy({"NEG"});
  toy->after_run = [] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return Ok();
  };
  Profiler profiler;
  ASSERT_OK(MustLoad(Chain({"ABS", "NEG", "NEG", "ABS"}), With({toy}))->Run(0, {-1, &profiler}));
  Ints nodes;
  for (const Profiler::Lap& lap : profiler.laps()) nodes.push_back(lap.node.node);
  ASSERT_EQ(nodes, (Ints{0, 1, 3}));
  EXPECT_GE(profiler.laps()[1].ms, 5);
}

}  // namespace
}  // namespace flatrun::test
