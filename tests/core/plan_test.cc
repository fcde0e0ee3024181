// Compiling, and keeping what was compiled.
#include "core/runtime/placement.h"
#include "tests/core/support/graphs.h"
#include "tests/core/support/toy_delegate.h"

namespace flatrun::test {
namespace {

TEST(Plans, AreKeptForShapesThatComeBack) {
  const auto toy = Toy({"NEG"});
  toy->is_cached = true;
  const auto interpreter = MustLoad(Chain({"NEG", "ABS"}), With({toy}));
  for (const int count : {2, 5, 2, 5, 3, 2}) {
    ExpectOutputs(Invoke(*interpreter, {F32({count}, Iota(count))}), {F32({count}, Iota(count))});
  }
  EXPECT_EQ(toy->subsets.size(), 3U);
}

TEST(Plans, TakeNoArenaUntilTheyRun) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const Literal large = F32({1 << 16});
  graph.outputs = {graph.Apply("NEG", {}, {graph.AddInput(large)}, large)};
  InterpreterOptions options = PlainOptions();
  options.allocate_inputs_lazily = true;
  const auto interpreter = MustLoad(model, options);
  EXPECT_EQ(interpreter->memory().arena, 0U);
  ASSERT_OK(interpreter->Run(0));
  EXPECT_GE(interpreter->memory().arena, 2 * large.bytes.size());
}

TEST(Plans, GiveOnlyARefusedNodeToTheNextDelegate) {
  const auto first = Toy({"NEG", "SQUARE"}), second = Toy({"NEG", "SQUARE"});
  first->refused_node = 1;
  const auto interpreter = MustLoad(Chain({"NEG", "SQUARE", "NEG"}), With({first, second}));
  ExpectOutputs(Invoke(*interpreter, {F32({2}, {2, 3})}), {F32({2}, {-4, -9})});
  const std::vector<Placement> placements = PlacementOf(*interpreter)[0];
  EXPECT_EQ(placements[0].delegate, first.get());
  EXPECT_EQ(placements[1].delegate, second.get());
  EXPECT_STREQ(placements[1].reason, "it is past a limit of size or memory");
  EXPECT_EQ(placements[2].delegate, first.get());
}

}  // namespace
}  // namespace flatrun::test
