// Each limit of docs/limits.md, and the work that a small file can ask of a load.
#include <functional>

#include "core/graph/graph_size.h"
#include "core/graph/reader.h"
#include "core/runtime/placement.h"
#include "schema/model_generated.h"
#include "tests/core/support/graphs.h"

namespace flatrun::test {
namespace {

// A file that names each of its few tables many times over.
struct Repeats {
  size_t subgraphs = 1, nodes = 0, tensors = 1, operands = 0, inputs = 0;
  size_t name_bytes = 1, scales = 0;

  ModelFile Write() const {
    flatbuffers::FlatBufferBuilder out;
    const std::vector<float> ones(scales, 1);
    const Ints shape = {static_cast<int>(scales)}, absent(operands, kAbsent), first(inputs, 0);
    const auto steps = schema::CreateQuantizationParametersDirect(out, nullptr, nullptr, &ones);
    const std::vector tensor_list(
        tensors, schema::CreateTensorDirect(out, &shape, schema::TensorType_INT8, 0,
                                            std::string(name_bytes, 'x').c_str(), steps));
    const std::vector node_list(nodes, schema::CreateOperatorDirect(out, 0, &absent));
    const std::vector graphs(
        subgraphs, schema::CreateSubGraphDirect(out, &tensor_list, &first, nullptr, &node_list));
    const std::vector codes = {schema::CreateOperatorCode(out)};
    schema::FinishModelBuffer(out, schema::CreateModelDirect(out, 3, &codes, &graphs));
    return FileOf(out);
  }
};

void ExpectLimit(Status status, const std::string& text) {
  EXPECT_EQ(status.code(), Code::kLimit);
  ExpectFailure(status, text);
}

TEST(Limits, CountsAreRefusedBeforeAnyMemoryIsTaken) {
  const std::pair<Repeats, const char*> files[] = {
      {{.subgraphs = kMaxSubgraphs + 1, .tensors = 0}, "65537 subgraphs; the most is 65536"},
      {{.subgraphs = 5, .nodes = 52'429}, "262145 nodes; the most is 262144"},
      {{.nodes = 5000, .operands = 5000}, "25000000 operands; the most is 4194304"},
      {{.nodes = 20'000}, "past the model's memory cap of 1000"},
  };
  for (const auto& [repeats, message] : files) {
    Model model(1000);
    ExpectLimit(ReadModel({repeats.Write()}, model), message);
    EXPECT_TRUE(model.graphs.empty());
  }
}

TEST(Limits, TheMostTensorsPass) {
  ASSERT_OK(GraphSize{.tensors = kMaxTensors}.CheckCounts());
  ExpectLimit(GraphSize{.tensors = kMaxTensors + 1}.CheckCounts(), "tensors; the most is 1048576");
}

TEST(Limits, SharedTensorsNamesAndScalesCountEachTime) {
  ExpectLimit(Read(Repeats{.inputs = 65'537}.Write()).status, "signatures; the most is 65536");
  ASSERT_OK(Read(Repeats{.inputs = 100, .name_bytes = 100'000}.Write()).status);
  ExpectLimit(Read(Repeats{.inputs = 3000, .name_bytes = 100'000}.Write()).status,
              "bytes of names");
  ExpectLimit(Read(Repeats{.tensors = 3000, .scales = 30'000}.Write()).status, "bytes to check");
}

TEST(Limits, ATensorOrAFileIsRefusedByItsDeclaredSize) {
  ModelBuilder model = Chain({"NEG"});
  model.graphs[0].tensors[0].dims = {1 << 29};
  ExpectLimit(Load(model.Finish(), Backend::kCpu).status, "takes more than 2147483647 bytes");
  Allocator allocator;
  ExpectLimit(Buffer().Reserve(allocator, kMaxBufferBytes + 1), "the most is 4293918719");
}

TEST(Limits, AnInputOfTooManyStringsIsNotFilled) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  Literal texts = Strings({0}, {});
  texts.dims = {kMaxStrings + 1};
  graph.outputs = {graph.AddInput(texts)};
  ExpectLimit(Load(model.Finish(), Backend::kCpu).status, "16777217 strings; the most is 16777216");
}

TEST(Limits, ASparseTensorExpandsOnlySoFar) {
  const auto read = [](int columns) {
    ModelBuilder model;
    GraphBuilder& graph = model.AddGraph();
    Literal sparse = F32({1}, {5}).Sparse({0, 1}, {}, {{1}, {0, {0, 1}, {0}}});
    sparse.dims = {1, columns};
    graph.outputs = {graph.AddTensor(sparse)};
    return Read(model.Finish()).status;
  };
  ASSERT_OK(read(kSparseAllowanceBytes / 4));
  ExpectLimit(read(kSparseAllowanceBytes / 4 + 1), "its 4 stored bytes would expand to 67108868");
}

TEST(Limits, AVariablesNameIsNotCopiedIfItIsHuge) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  const OpOptions named = {"VarHandleOptions", {{"shared_name", std::string(3000, 'x')}}};
  graph.Apply("VAR_HANDLE", named, {}, Of(Type::kResource, {}));
  ExpectLimit(Load(model.Finish(), Backend::kCpu).status, "name is longer than 2048");
}

TEST(Limits, InliningGrowsAGraphByABoundedFactor) {
  constexpr int kCalls = 200, kCalleeNodes = 200;
  ModelBuilder model = Chain(std::vector<std::string>(kCalls, "CALL"));
  for (NodeSpec& call : model.graphs[0].nodes) call.options = {"CallOptions", {{"subgraph", 1}}};
  model.graphs.push_back(Chain(std::vector<std::string>(kCalleeNodes, "NEG")).graphs[0]);
  const auto interpreter = MustLoad(model);
  EXPECT_LT(interpreter->subgraph(0).graph().nodes.size(), kCalls * kCalleeNodes / 5U);
  // The calls that were left as they are need the callee.
  ExpectOutputs(Invoke(*interpreter, {F32({2}, {1, 2})}), {F32({2}, {1, 2})});
  EXPECT_FALSE(PlacementOf(*interpreter)[1][0].is_folded);
}

// Adds the sum of a power of a matrix of ones, which takes 10^11 multiplications to fold.
int AddCostlyConstant(GraphBuilder& graph) {
  const Ints size_and_one = {graph.AddTensor(I32({2}, {500, 500}).Constant()),
                             graph.AddTensor(F32({}, {1}).Constant())};
  const int ones = graph.Apply("FILL", {}, size_and_one, F32({}));
  int power = ones;
  for (int i = 0; i < 800; ++i) power = graph.Apply("FULLY_CONNECTED", {}, {power, ones}, F32({}));
  return graph.Apply("SUM", {}, {power, graph.AddTensor(I32({2}, {0, 1}).Constant())}, F32({}));
}

TEST(Limits, FoldingThatTakesTooLongIsLeftToARunThatCanTimeOut) {
  const std::function<int(GraphBuilder&, int)> uses[] = {
      [](GraphBuilder&, int costly) { return costly; },
      [](GraphBuilder& graph, int costly) { return graph.Apply("ADD", {}, {0, costly}, F32({2})); },
      [](GraphBuilder& graph, int costly) {
        const int axis = graph.Apply("CAST", {}, {costly}, I32({}));
        return graph.Apply("SUM", {}, {0, axis}, F32({}));
      },
  };
  for (const auto& use : uses) {
    ModelBuilder model = Chain({});
    GraphBuilder& graph = model.graphs[0];
    graph.outputs = {use(graph, AddCostlyConstant(graph))};
    InterpreterOptions options = OptionsFor(Backend::kCpu);
    options.load_ms = 200;
    const auto interpreter = MustLoad(model, options);
    EXPECT_EQ(interpreter->Run(0, {.timeout_ms = 20}).code(), Code::kTimeout);
    EXPECT_TRUE(interpreter->delegate_failures().empty());
  }
}

}  // namespace
}  // namespace flatrun::test
