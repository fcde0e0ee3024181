#include "core/graph/reader.h"

#include <algorithm>
#include <functional>

#include "core/graph/options.h"
#include "schema/model_generated.h"
#include "tests/core/support/graphs.h"

namespace flatrun::test {
namespace {

// y = x + [10, 20]: tensors x, the constant, and y.
ModelBuilder Sum() {
  ModelBuilder model = Chain({});
  GraphBuilder& graph = model.graphs[0];
  graph.outputs = {
      graph.Apply("ADD", {}, {0, graph.AddTensor(F32({2}, {10, 20}).Constant())}, F32({2}))};
  return model;
}

ModelFile Text(std::string_view text) {
  const Bytes bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

TEST(Reader, NamesWhatIsWrongWithOtherFiles) {
  ExpectFailure(Read({}).status, "the file is empty");
  ExpectFailure(Read(Text("<!doctype html><title>404</title>")).status, "not a .tflite file");
  ExpectFailure(Read(ModelBuilder().Finish()).status, "no subgraph");
  ModelFile cut = Sum().Finish();
  cut.resize(cut.size() / 2);
  ExpectFailure(Read(cut).status, "damaged or cut short");
}

TEST(Reader, TakesAFileAtAnyAddressWithBytesAfterIt) {
  const ModelFile file = Sum().Finish();
  for (const int offset : {0, 1, 4}) {
    ModelFile padded(offset + file.size() + 3);
    std::ranges::copy(file, padded.begin() + offset);
    const auto model = std::make_shared<Model>();
    ASSERT_OK(ReadModel({Bytes(padded).subspan(offset)}, *model));
    const auto interpreter = Interpreter::Create(model, PlainOptions());
    ExpectOutputs(Invoke(*interpreter.value, {F32({2}, {1, 2})}), {F32({2}, {11, 22})});
  }
}

// The sanitizers are the judge; the counts show that both ends are reached.
TEST(Reader, AnyChangedByteGivesAResultOrARefusal) {
  const ModelFile file = Sum().Finish();
  int ran = 0, refused = 0;
  for (size_t i = 0; i < file.size(); ++i) {
    for (const std::byte flip : {std::byte{1}, std::byte{0xff}}) {
      ModelFile damaged = file;
      damaged[i] ^= flip;
      const auto model = std::make_shared<Model>(1 << 20);
      Result<std::unique_ptr<Interpreter>> loaded = ReadModel({damaged}, *model);
      if (loaded.status.ok()) loaded = Interpreter::Create(model, OptionsFor(Backend::kCpu));
      ++(loaded.status.ok() && loaded.value->Run(0).ok() ? ran : refused);
    }
  }
  EXPECT_GT(ran, 0);
  EXPECT_GT(refused, 0);
}

TEST(Reader, RefusesEachFaultOfAGraph) {
  using G = GraphBuilder;
  const std::pair<const char*, std::function<void(G&)>> faults[] = {
      {"an input: tensor 9 does not exist", [](G& g) { g.inputs = {9}; }},
      {"an output: tensor -1 does not exist", [](G& g) { g.outputs = {-1}; }},
      {"node 0 (ADD): tensor -2 does not", [](G& g) { g.nodes[0].inputs[1] = -2; }},
      {"tensor 3 does not exist", [](G& g) { g.nodes[0].intermediates = {3}; }},
      {"nothing has written it", [](G& g) { g.nodes[0].inputs[1] = 2; }},
      {"already has a value", [](G& g) { g.nodes[0].outputs = {0}; }},
      {"already has a value", [](G& g) { g.nodes[0].outputs = {1}; }},
      {"already has a value", [](G& g) { g.nodes.push_back(g.nodes[0]); }},
      {"already has a value",
       [](G& g) {
         g.nodes[0].outputs = {g.nodes[0].inputs[1] = g.AddTensor(F32({2}).Variable())};
       }},
      {"DELEGATE", [](G& g) { g.nodes[0].op = "DELEGATE"; }},
      {"name is longer than", [](G& g) { g.nodes[0].op = std::string(2000, 'x'); }},
      {"takes 12 bytes, but it has 8", [](G& g) { g.tensors[1].dims = {3}; }},
      {"negative dimension", [](G& g) { g.tensors[1].dims = {-2}; }},
      {"more than 2147483647 elements", [](G& g) { g.tensors[1].dims = {1 << 16, 1 << 16}; }},
      {"its rank is 9", [](G& g) { g.tensors[0].dims = Ints(9, 1); }},
      {"element type 99", [](G& g) { g.tensors[0].type = static_cast<Type>(99); }},
      {"do not hold 2 strings", [](G& g) { g.tensors[1].type = Type::kString; }},
      {"3 scales do not fit", [](G& g) { g.tensors[0] = I8({2}).PerChannel({1, 1, 1}); }},
      {"its scale is -1", [](G& g) { g.tensors[0] = I8({2}).Quantized(-1); }},
      {"zero point 256", [](G& g) { g.tensors[0] = I8({2}).Quantized(1, 256); }},
  };
  for (const auto& [message, damage] : faults) {
    ModelBuilder model = Sum();
    damage(model.graphs[0]);
    ExpectFailure(Read(model.Finish()).status, message);
  }
}

TEST(Reader, SpoilsOnlyASignatureThatPointsElsewhere) {
  const std::pair<const char*, SignatureSpec> faults[] = {
      {"subgraph 1 does not exist", {"s", 1}},
      {"subgraph -1 does not exist", {"s", -1}},
      {"\"a\" is tensor 2, which is no input", {"s", 0, {{"a", 2}}}},
      {"\"b\" is tensor 7, which is no output", {"s", 0, {}, {{"b", 7}}}},
  };
  for (const auto& [message, signature] : faults) {
    ModelBuilder model = Sum();
    model.signatures = {signature, {"sound", 0}};
    const auto [status, read] = Read(model.Finish());
    ASSERT_OK(status);
    EXPECT_NE(read->signatures[0].fault.find(message), std::string::npos) << message;
    EXPECT_EQ(read->signatures[1].fault, "");
  }
}

TEST(Reader, ExpandsSparseConstantsAndRefusesIndicesOutsideThem) {
  const auto run = [](const Ints& columns) {
    ModelBuilder model;
    GraphBuilder& graph = model.AddGraph();
    Literal sparse = F32({2}, {5, 7}).Sparse({0, 1}, {}, {{2}, {0, {0, 1, 2}, columns}});
    sparse.dims = {2, 3};
    graph.outputs = {graph.AddTensor(sparse)};
    return RunModel(model.Finish(), {}, Backend::kReference);
  };
  ExpectOutputs(run({2, 0}), {F32({2, 3}, {0, 0, 5, 7, 0, 0})});
  ExpectFailure(run({3, 0}).status, "sparsity does not fit");
}

// A model whose output is one float. Its bytes are at `offset` of the file itself, or of "weights".
ModelFile WithDistantConstant(uint64_t offset, bool is_external, const char* packing = nullptr) {
  flatbuffers::FlatBufferBuilder out;
  const Ints shape = {1}, outputs = {0};
  const std::vector tensors = {
      schema::CreateTensorDirect(out, &shape, schema::TensorType_FLOAT32, is_external ? 0 : 1, "c",
                                 0, false, 0, nullptr, true, nullptr, is_external ? 7 : 0)};
  const std::vector graphs = {schema::CreateSubGraphDirect(out, &tensors, nullptr, &outputs)};
  const std::vector buffers = {schema::CreateBuffer(out), schema::CreateBuffer(out, 0, offset, 4)};
  const std::vector groups = {schema::CreateExternalBufferGroupDirect(out, "weights")};
  const std::vector external = {schema::CreateExternalBufferDirect(out, 7, 0, offset, 4, packing)};
  schema::FinishModelBuffer(
      out, schema::CreateModelDirect(out, 3, nullptr, &graphs, nullptr, &buffers, nullptr, nullptr,
                                     nullptr, &groups, &external));
  return FileOf(out);
}

TEST(Reader, FindsWeightsAfterTheFlatbuffer) {
  ModelFile file = WithDistantConstant(1001, false);
  ExpectFailure(Read(file).status, "is it cut short?");
  file.resize(1005);
  std::ranges::copy(F32({1}, {2.5}).bytes, file.begin() + 1001);
  ExpectOutputs(RunModel(file, {}, Backend::kCpu), {F32({1}, {2.5})});
}

TEST(Reader, FindsWeightsInAnotherFile) {
  const ModelFile file = WithDistantConstant(4, true), weights = F32({2}, {1, 2.5}).bytes;
  ExpectFailure(Load(file, Backend::kCpu).status, "\"weights\", which was not supplied");
  const NamedBytes external[] = {{"weights", weights}};
  const auto model = std::make_shared<Model>();
  ASSERT_OK(ReadModel({file, external}, *model));
  ExpectOutputs(Invoke(*Interpreter::Create(model, PlainOptions()).value, {}), {F32({1}, {2.5})});
}

TEST(Reader, RefusesPackedExternalWeights) {
  for (const char* packing : {"", "unpacked"})
    ASSERT_OK(Read(WithDistantConstant(4, true, packing)).status);
  const Status status = Read(WithDistantConstant(4, true, "4x16")).status;
  EXPECT_EQ(status.code(), Code::kUnsupported);
  ExpectFailure(status, "has the packing \"4x16\"");
}

TEST(Reader, RefusesACustomQuantization) {
  for (const auto type : {schema::TensorType_INT8, schema::TensorType_FLOAT32}) {
    flatbuffers::FlatBufferBuilder out;
    const Ints shape = {1}, ends = {0};
    const auto custom = schema::CreateCustomQuantization(out).Union();
    const auto steps = schema::CreateQuantizationParameters(
        out, 0, 0, 0, 0, schema::QuantizationDetails_CustomQuantization, custom);
    const std::vector tensors = {schema::CreateTensorDirect(out, &shape, type, 0, "x", steps)};
    const std::vector graphs = {schema::CreateSubGraphDirect(out, &tensors, &ends, &ends)};
    schema::FinishModelBuffer(out, schema::CreateModelDirect(out, 3, nullptr, &graphs));
    ExpectFailure(Read(FileOf(out)).status, "tensor 0 \"x\": it has a CustomQuantization");
  }
}

TEST(Reader, RefusesAnotherOperatorsOptions) {
  const auto read = [](const char* op, const char* table) {
    ModelBuilder model;
    GraphBuilder& graph = model.AddGraph();
    graph.outputs = {graph.Apply(op, {table, {}}, {graph.AddInput(F32({1}))}, F32({1}))};
    return Read(model.Finish()).status;
  };
  ExpectFailure(read("ADD", "MulOptions"), "the options of ADD are MulOptions, not AddOptions");
  ExpectFailure(read("SOFTMAX", "AbsOptions"), "are AbsOptions, not SoftmaxOptions");
  ExpectFailure(read("ADD", "StablehloPadOptions"), "are StablehloPadOptions, not AddOptions");
  ExpectFailure(read("RELU", "LeakyReluOptions"), "are LeakyReluOptions, but it takes none");
  // Neither this table nor the operator's own has a field.
  ASSERT_OK(read("PADV2", "PadOptions"));
}

TEST(Reader, RefusesAQuantSpec) {
  ModelBuilder model = Chain({});
  GraphBuilder& graph = model.graphs[0];
  const Ints operands = {0, graph.AddTensor(F32({1, 2}).Constant())};
  graph.Apply("FULLY_CONNECTED", {"FullyConnectedOptions", {{"quant_spec", {1, 2}}}}, operands,
              F32({}));
  ExpectFailure(Load(model.Finish(), Backend::kCpu).status, "quant_spec");
}

}  // namespace
}  // namespace flatrun::test
