// Seeded random graphs give the same values with and without folding, rewrites and delegates.
#include <algorithm>
#include <random>

#include "core/runtime/placement.h"
#include "tests/core/support/graphs.h"
#include "tests/core/support/toy_delegate.h"

namespace flatrun::test {
namespace {

constexpr int kCallees = 2;
const Literal kFloats = F32({1}).Dynamic({-1});

// Every value is a list of small whole numbers, so that no order of work rounds differently. Its
// length is 1 or that of the input, so that any two broadcast.
class RandomGraph {
 public:
  // It calls only subgraphs after its own.
  RandomGraph(std::mt19937& random, GraphBuilder& graph, int index)
      : random_(random), graph_(graph), index_(index), values_{graph.AddInput(kFloats)} {}

  void Build(int steps) {
    for (int i = 0; i < steps; ++i) values_.push_back(AddValue());
    graph_.outputs = {values_.back()};
    for (const int value : values_) {
      if (index_ == 0 && Below(3) == 0) graph_.outputs.push_back(value);
    }
  }

 private:
  int Below(size_t end) { return static_cast<int>(random_() % end); }
  int Any() { return values_[Below(values_.size())]; }
  int Constant(const Literal& value) { return graph_.AddTensor(value.Constant()); }
  int Apply(const char* op, const Ints& operands, const OpOptions& options = {}) {
    return graph_.Apply(op, options, operands, kFloats);
  }
  int ShapeOf(int value) {
    return graph_.Apply("SHAPE", {"ShapeOptions", {{"out_type", Type::kInt32}}}, {value}, I32({1}));
  }

  int AddValue() {
    switch (Below(10)) {
      case 0:
        return Constant(F32({1}, {Below(7) - 3.0}));
      case 1:
        return Apply("ADD", {Any(), Any()});
      case 2:
        return Apply("MINIMUM", {Any(), Any()});
      case 3:
        return Apply("FILL", {ShapeOf(Any()), Constant(F32({}, {1.0 * Below(4)}))});
      case 4:
        return Apply("CAST", {ShapeOf(Any())});
      case 5:
        return AddLookup();
      case 6:
        return AddExchange();
      case 7:
      case 8:
        if (index_ < kCallees) return AddCall(index_ + 1 + Below(kCallees - index_));
        [[fallthrough]];
      default:
        return Apply("NEG", {Any()});
    }
  }

  // table[x < y]
  int AddLookup() {
    const int table = Apply("DEQUANTIZE", {Constant(I8({2}, {-4, 2.0 * Below(5)}).Quantized(0.5))});
    const int is_less = graph_.Apply("LESS", {}, {Any(), Any()}, Bool({1}));
    return Apply("GATHER", {table, graph_.Apply("CAST", {}, {is_less}, I32({1}))});
  }

  // Writes a variable that all subgraphs share, or reads it; the order of these must be kept.
  int AddExchange() {
    const int variable = graph_.Apply("VAR_HANDLE", {}, {}, Of(Type::kResource, {}));
    if (!std::exchange(has_written_, true) || Below(2) == 0) {
      graph_.nodes.push_back({"ASSIGN_VARIABLE", {}, {variable, Any()}});
    }
    return Apply("READ_VARIABLE", {variable});
  }

  int AddCall(int callee) {
    if (Below(2) == 0) return Apply("CALL", {Any()}, {"CallOptions", {{"subgraph", callee}}});
    return Apply("STABLEHLO_COMPOSITE", {Any()},
                 {"StableHLOCompositeOptions", {{"decomposition_subgraph_index", callee}}});
  }

  std::mt19937& random_;
  GraphBuilder& graph_;
  int index_;
  Ints values_;
  bool has_written_ = false;
};

ModelBuilder RandomModel(int seed) {
  std::mt19937 random(seed);
  ModelBuilder model;
  for (int i = 0; i <= kCallees; ++i)
    RandomGraph(random, model.AddGraph(), i).Build(i == 0 ? 12 : 3);
  return model;
}

std::vector<InterpreterOptions> WaysToRun() {
  std::vector ways(5, OptionsFor(Backend::kCpu));
  ways[1].delegates = {Toy({"NEG"})};
  ways[2].fold = false;
  ways[3].rewrite = false;
  ways[4].load_ms = 0;
  return ways;
}

TEST(Equivalence, FoldingRewritesAndDelegatesChangeNoValue) {
  const Literal inputs[] = {F32({3}, {-2, 0, 5}), F32({5}, {1, -1, 3, 2, -4})};
  int folded = 0, inlined = 0;
  for (int seed = 0; seed < 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const ModelBuilder model = RandomModel(seed);
    const auto plain = MustLoad(model, OptionsFor(Backend::kReference));
    std::vector<std::shared_ptr<Interpreter>> others;
    for (const InterpreterOptions& way : WaysToRun()) others.push_back(MustLoad(model, way));
    for (const Literal& input : inputs) {
      const Result<Literals> expected = Invoke(*plain, {input});
      ASSERT_OK(expected.status);
      for (const auto& other : others) ExpectOutputs(Invoke(*other, {input}), expected.value);
    }
    folded += std::ranges::count(PlacementOf(*others[0])[0], true, &Placement::is_folded);
    inlined += others[0]->subgraph(kCallees).is_inlined_away() ? 1 : 0;
  }
  EXPECT_GT(folded, 60);
  EXPECT_GT(inlined, 5);
}

}  // namespace
}  // namespace flatrun::test
