#include "tests/support/runner.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/graph/exclusive_constants.h"
#include "core/graph/reader.h"
#include "core/runtime/interpreter.h"
#include "kernels/ops/builtin_ops.h"
#include "kernels/simd/delegate.h"

namespace flatrun::test {
namespace {

Status SetInput(Tensor& tensor, const Literal& value) {
  FLATRUN_TRY(tensor.Resize(Dims(value.dims)));
  if (tensor.type() == Type::kString) FLATRUN_TRY(tensor.ReserveStrings(value.bytes.size()));
  if (tensor.type() != value.type || tensor.byte_size() != value.bytes.size()) {
    ADD_FAILURE() << Format("{} is given {} bytes of {}", tensor, value.bytes.size(), value.type);
    return Invalid("the test's input is wrong");
  }
  std::ranges::copy(value.bytes, tensor.bytes());
  return Ok();
}

Literal CopyOf(const Tensor& tensor) {
  Literal literal = Of(tensor.type(), {tensor.dims().begin(), tensor.dims().end()});
  literal.bytes.assign(tensor.bytes(), tensor.bytes() + tensor.byte_size());
  return literal;
}

}  // namespace

const char* NameOf(Backend backend) { return backend == Backend::kCpu ? "cpu" : "reference"; }

InterpreterOptions OptionsFor(Backend backend, int threads) {
  InterpreterOptions options{OpResolver(BuiltinOps())};
  options.poison_arena = true;
  options.fold = options.rewrite = backend == Backend::kCpu;
  if (backend == Backend::kCpu) options.delegates = {MakeSimdDelegate()};
  if (threads > 1) {
    options.threads = threads;
    options.pool = std::make_shared<ThreadPool>();
    EXPECT_TRUE(options.pool->Grow(threads).ok()) << Status::message();
  }
  return options;
}

Result<std::shared_ptr<const Model>> Read(const ModelFile& file) {
  const auto model = std::make_shared<Model>();
  FLATRUN_TRY_ASSIGN(const Bytes bytes, model->KeepCopy(file));
  FLATRUN_TRY(ReadModel({.flatbuffer = bytes, .have_spare_bytes = true}, *model));
  for (const Bytes constant : FindExclusiveConstants(*model, bytes, kLeastOverwrittenBytes)) {
    model->weights().AllowOverwriting(constant);
  }
  return std::shared_ptr<const Model>(model);
}

Result<std::shared_ptr<Interpreter>> Load(const ModelFile& file,
                                          const InterpreterOptions& options) {
  FLATRUN_TRY_ASSIGN(const auto model, Read(file));
  FLATRUN_TRY_ASSIGN(std::shared_ptr<Interpreter> interpreter, Interpreter::Create(model, options));
  return interpreter;
}

Result<std::shared_ptr<Interpreter>> Load(const ModelFile& file, Backend backend, int threads) {
  return Load(file, OptionsFor(backend, threads));
}

Result<Literals> Invoke(Interpreter& interpreter, const Literals& inputs, int subgraph) {
  Subgraph& graph = interpreter.subgraph(subgraph);
  EXPECT_EQ(std::ssize(inputs), graph.input_count());
  for (int i = 0; i < graph.input_count(); ++i) FLATRUN_TRY(SetInput(graph.input(i), inputs.at(i)));
  FLATRUN_TRY(interpreter.Run(subgraph));
  Literals outputs(graph.output_count());
  for (int i = 0; i < graph.output_count(); ++i) outputs[i] = CopyOf(graph.output(i));
  return outputs;
}

Result<Literals> RunModel(const ModelFile& file, const Literals& inputs, Backend backend,
                          int threads) {
  FLATRUN_TRY_ASSIGN(const auto interpreter, Load(file, backend, threads));
  return Invoke(*interpreter, inputs);
}

void ExpectOutputs(const Result<Literals>& got, const Literals& want) {
  ASSERT_TRUE(got.status.ok()) << Status::message();
  ASSERT_EQ(got.value.size(), want.size());
  for (size_t i = 0; i < want.size(); ++i) {
    const std::string difference = Difference(got.value[i], want[i]);
    if (!difference.empty()) ADD_FAILURE() << "output " << i << ": " << difference;
  }
}

void ExpectFailure(Status status, const std::string& text) {
  ASSERT_FALSE(status.ok()) << "it should fail with: " << text;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, text, Status::message());
}

}  // namespace flatrun::test
