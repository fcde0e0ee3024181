// Fails each allocation of a model's life in turn. AddressSanitizer reports what that leaks.
#include <functional>

#include "core/base/headroom.h"
#include "tests/core/support/graphs.h"

namespace flatrun::test {
namespace {

// While one lives, allocation number `first` fails, and with `stays_full` every later one.
class FailingHeap {
 public:
  FailingHeap(int first, bool stays_full) {
    state = {first, stays_full};
    Headroom::keeper = [](uint64_t /*bytes*/) {
      const bool fails = state.countdown == 0 || (state.countdown < 0 && state.stays_full);
      --state.countdown;
      return fails ? OverLimit("the test's heap is full") : Ok();
    };
  }
  ~FailingHeap() { Headroom::keeper = nullptr; }

  static bool has_failed() { return state.countdown < 0; }

  // A call may get by without the memory. If not, it says so, and works once there is some.
  template <typename Call>
  static auto Survive(const Call& call) {
    auto result = call();
    if (result.status.ok()) return result;
    EXPECT_EQ(result.status.code(), Code::kLimit) << Status::message();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "the test's heap is full", Status::message());
    state.stays_full = false;
    return call();
  }

 private:
  static inline struct {
    int countdown;
    bool stays_full;
  } state;
};

struct Exchange {
  Literals inputs, outputs;
};

struct Scenario {
  const char* name;
  ModelBuilder (*build)();
  // The second has other shapes, and larger ones.
  Exchange first, second;
};

void Live(const ModelFile& file, const Scenario& scenario, Backend backend) {
  const auto expect = [](Interpreter& interpreter, const Exchange& exchange) {
    ExpectOutputs(FailingHeap::Survive([&] { return Invoke(interpreter, exchange.inputs); }),
                  exchange.outputs);
  };
  const auto model = FailingHeap::Survive([&] { return Read(file); }).value;
  ASSERT_NE(model, nullptr);
  {
    const auto create = [&] { return Interpreter::Create(model, OptionsFor(backend)); };
    const auto interpreter = FailingHeap::Survive(create).value;
    ASSERT_NE(interpreter, nullptr);
    expect(*interpreter, scenario.first);
    expect(*interpreter, scenario.second);
    const auto fork = FailingHeap::Survive([&] { return interpreter->Fork(); }).value;
    ASSERT_NE(fork, nullptr);
    expect(*fork, scenario.second);
    ASSERT_OK(FailingHeap::Survive([&] { return Result<int>(interpreter->Reset()); }).status);
    expect(*interpreter, scenario.first);
  }
  EXPECT_EQ(model->allocator().used(), model->kept_bytes() + model->weights().bytes());
}

const Literal kFloats = F32({1}).Dynamic({-1});

// y = (x [[1, 2], [3, 4]]' + [1, 1]) [[0, 5], [7, 0]]', from float16 weights and then sparse ones.
ModelBuilder PackedWeights() {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const int x = graph.AddInput(F32({1, 2}).Dynamic({-1, 2}));
  const int halves = graph.AddTensor(F16({2, 2}, {1, 2, 3, 4}).Constant());
  const Ints first = {x, graph.Apply("DEQUANTIZE", {}, {halves}, F32({2, 2})),
                      graph.AddTensor(F32({2}, {1, 1}).Constant())};
  Literal sparse = F32({2}, {5, 7}).Sparse({0, 1}, {}, {{2}, {0, {0, 1, 2}, {1, 0}}});
  sparse.dims = {2, 2};
  const Ints second = {graph.Apply("FULLY_CONNECTED", {}, first, F32({1, 2})),
                       graph.Apply("DENSIFY", {}, {graph.AddTensor(sparse)}, F32({2, 2}))};
  graph.outputs = {graph.Apply("FULLY_CONNECTED", {}, second, F32({1, 2}))};
  return model;
}

// Doubles a list until it has more than 5 items, in a loop that a call makes.
ModelBuilder GrowingLoop() {
  ModelBuilder model = Chain({"CALL"});
  model.graphs[0].nodes[0].options = {"CallOptions", {{"subgraph", 1}}};
  GraphBuilder &loop = model.AddGraph(), &condition = model.AddGraph(), &body = model.AddGraph();
  const OpOptions callees = {"WhileOptions",
                             {{"cond_subgraph_index", 2}, {"body_subgraph_index", 3}}};
  loop.outputs = {loop.Apply("WHILE", callees, {loop.AddInput(kFloats)}, kFloats)};
  const Ints size_and_limit = {
      condition.Apply("SHAPE", {"ShapeOptions", {{"out_type", Type::kInt32}}},
                      {condition.AddInput(kFloats)}, I32({1})),
      condition.AddTensor(I32({1}, {6}).Constant())};
  condition.outputs = {condition.Apply("LESS", {}, size_and_limit, Bool({1}))};
  const int items = body.AddInput(kFloats);
  body.outputs = {body.Apply("CONCATENATION", {}, {items, items}, kFloats)};
  return model;
}

// y = -fill(size, 3)
ModelBuilder ShapeFromData() {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const Ints operands = {graph.AddInput(I32({1})), graph.AddTensor(F32({}, {3}).Constant())};
  graph.outputs = {graph.Apply("NEG", {}, {graph.Apply("FILL", {}, operands, kFloats)}, kFloats)};
  return model;
}

// Looks words up in a table that an initialiser fills, and passes the result through a variable.
ModelBuilder Dictionary() {
  ModelBuilder model;
  GraphBuilder &graph = model.AddGraph(), &initializer = model.AddGraph();
  const Literal handle = Of(Type::kResource, {}), words = Strings({1}, {""}).Dynamic({-1});
  initializer.nodes.push_back({"HASHTABLE_IMPORT",
                               {},
                               {initializer.Apply("HASHTABLE", {}, {}, handle),
                                initializer.AddTensor(Strings({2}, {"a", "b"}).Constant()),
                                initializer.AddTensor(Strings({2}, {"one", "two"}).Constant())}});
  graph.nodes.push_back({"CALL_ONCE", {"CallOnceOptions", {{"init_subgraph_index", 1}}}});
  const Ints query = {graph.Apply("HASHTABLE", {}, {}, handle), graph.AddInput(words),
                      graph.AddTensor(Strings({1}, {"?"}).Constant())};
  const int found = graph.Apply("HASHTABLE_FIND", {}, query, words);
  const int variable = graph.Apply("VAR_HANDLE", {}, {}, handle);
  graph.nodes.push_back({"ASSIGN_VARIABLE", {}, {variable, found}});
  graph.outputs = {graph.Apply("READ_VARIABLE", {}, {variable}, words)};
  return model;
}

// Makes a list of x, and stacks two copies of it: one with 8 pushed, and one with 9.
ModelBuilder BranchingList() {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const auto apply = [&](const std::string& op, const Ints& operands, const Literal& result) {
    return graph.Apply("Flex" + op, FlexAttributes(op, {{"num_elements", -1}}), operands, result);
  };
  const Literal list = Of(Type::kVariant, {});
  const int any_shape = graph.AddTensor(I32({}, {-1}).Constant());
  const int items = apply("TensorListFromTensor", {graph.AddInput(kFloats), any_shape}, list);
  for (const double last : {8, 9}) {
    const int longer =
        apply("TensorListPushBack", {items, graph.AddTensor(F32({}, {last}).Constant())}, list);
    graph.outputs.push_back(apply("TensorListStack", {longer, any_shape}, kFloats));
  }
  return model;
}

const Scenario kScenarios[] = {
    {"PackedWeights",
     PackedWeights,
     {{F32({1, 2}, {1, 0})}, {F32({1, 2}, {20, 14})}},
     {{F32({2, 2}, {0, 1, 1, 1})}, {F32({2, 2}, {25, 21, 40, 28})}}},
    {"GrowingLoop",
     GrowingLoop,
     {{F32({3}, {1, 2, 3})}, {F32({6}, {1, 2, 3, 1, 2, 3})}},
     {{F32({2}, {4, 5})}, {F32({8}, {4, 5, 4, 5, 4, 5, 4, 5})}}},
    {"ShapeFromData",
     ShapeFromData,
     {{I32({1}, {2})}, {F32({2}, {-3, -3})}},
     {{I32({1}, {40})}, {F32({40}, Numbers(40, -3))}}},
    {"Dictionary",
     Dictionary,
     {{Strings({1}, {"b"})}, {Strings({1}, {"two"})}},
     {{Strings({3}, {"a", "c", "b"})}, {Strings({3}, {"one", "?", "two"})}}},
    {"BranchingList",
     BranchingList,
     {{F32({1}, {1})}, {F32({2}, {1, 8}), F32({2}, {1, 9})}},
     {{F32({2}, {1, 2})}, {F32({3}, {1, 2, 8}), F32({3}, {1, 2, 9})}}},
};

using AllocationFailure = testing::TestWithParam<Scenario>;

TEST_P(AllocationFailure, IsALimitAndLeavesTheModelWorking) {
  const ModelFile file = GetParam().build().Finish();
  for (const Backend backend : kBackends) {
    for (const bool stays_full : {false, true}) {
      int allocation = 0;
      do {
        SCOPED_TRACE(Format("allocation {} on {}", allocation, NameOf(backend)));
        const FailingHeap heap(allocation++, stays_full);
        Live(file, GetParam(), backend);
      } while (FailingHeap::has_failed() && !HasFailure());
      ASSERT_GT(allocation, 15);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, AllocationFailure, testing::ValuesIn(kScenarios),
                         [](const auto& scenario) { return scenario.param.name; });

}  // namespace
}  // namespace flatrun::test
