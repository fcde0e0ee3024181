#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <thread>

#include "core/capi/c_api_early.h"
#include "tests/core/support/c_api_fixture.h"

namespace flatrun::test {
namespace {

TEST_F(CApiTest, DataExistsOnlyBetweenAnAllocationAndAResize) {
  Create(Chain({"NEG"}));
  const TfLiteTensor* const held = output();
  EXPECT_EQ(TfLiteTensorData(input()), nullptr);
  ExpectReport(Write(input(), {1, 2}) != kTfLiteOk, "has no data");
  ExpectReport(TfLiteInterpreterInvoke(interpreter) != kTfLiteOk, "call AllocateTensors");
  ASSERT_EQ(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
  ASSERT_EQ(Resize({2}), kTfLiteOk);
  EXPECT_EQ(Run({1, 2}), (Floats{-1, -2}));

  ASSERT_EQ(Resize({3, 1}), kTfLiteOk);
  EXPECT_EQ(TfLiteTensorData(input()), nullptr);
  EXPECT_EQ(held->data.raw, nullptr);
  ExpectReport(TfLiteInterpreterInvoke(interpreter) != kTfLiteOk, "call AllocateTensors");
  ASSERT_EQ(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
  const float* const early = held->data.f;
  EXPECT_EQ(Run({1, 2, 3}), (Floats{-1, -2, -3}));
  EXPECT_EQ(early[2], -3);
  EXPECT_EQ(TfLiteTensorNumDims(held), 2);
  EXPECT_EQ(TfLiteTensorDim(held, 0), 3);
}

TEST_F(CApiTest, BadArgumentsAreReportedAndChangeNothing) {
  CreateAndAllocate(Chain({"NEG"}));
  float one = 0;
  ExpectReport(Write(input(), {1}) != kTfLiteOk, "\"x\" float32[2] has 8 bytes, not 4");
  ExpectReport(TfLiteTensorCopyToBuffer(output(), &one, 4) != kTfLiteOk, "has 8 bytes, not 4");
  ExpectReport(TfLiteTensorCopyToBuffer(output(), nullptr, 8) != kTfLiteOk, "is null");
  ExpectReport(!TfLiteInterpreterGetInputTensor(interpreter, 1), "input 1 does not exist");
  ExpectReport(!TfLiteInterpreterGetOutputTensor(interpreter, -1), "output -1 does not exist");
  ExpectReport(!TfLiteInterpreterGetTensor(interpreter, 2), "tensor 2 does not exist");
  ExpectReport(!TfLiteInterpreterGetVariableTensor(interpreter, 0), "variable 0 does not exist");
  ExpectReport(!TfLiteInterpreterGetSignatureKey(interpreter, 0), "signature 0 does not exist");
  ExpectReport(!TfLiteInterpreterGetSignatureRunner(interpreter, "%s"), "no signature \"%s\"");
  ExpectReport(Resize({-1}) != kTfLiteOk, "negative dimension");
  ExpectReport(Resize({1 << 30}) != kTfLiteOk, "takes more than");
  ExpectReport(Resize(Ints(9, 1)) != kTfLiteOk, "the rank 9");
  ExpectReport(TfLiteInterpreterResizeInputTensor(interpreter, 0, nullptr, 1) != kTfLiteOk, "null");
  ExpectReport(TfLiteInterpreterResizeInputTensor(interpreter, 1, nullptr, 0) != kTfLiteOk,
               "input 1");
  ExpectReport(TfLiteInterpreterCancel(interpreter) != kTfLiteOk, "did not enable cancellation");
  EXPECT_EQ(TfLiteTensorDim(input(), 1), -1);
  EXPECT_EQ(Run({1, 2}), (Floats{-1, -2}));
}

template <typename R, typename... Args>
R CallWithZeros(R (*function)(Args...)) {
  return function(Args{}...);
}

template <typename R, typename... Functions>
void ExpectEachGives(R want, Functions... functions) {
  int position = 0;
  for (const R got : {static_cast<R>(CallWithZeros(functions))...}) {
    EXPECT_EQ(got, want) << position++;
  }
}

TEST_F(CApiTest, EveryFunctionTakesNull) {
  ExpectEachGives<const void*>(
      nullptr, TfLiteModelCreate, TfLiteModelCreateFromFile, TfLiteInterpreterOptionsCopy,
      TfLiteInterpreterCreate, TfLiteInterpreterGetInputTensor, TfLiteInterpreterGetOutputTensor,
      TfLiteInterpreterInputTensorIndices, TfLiteInterpreterOutputTensorIndices,
      TfLiteInterpreterGetTensor, TfLiteInterpreterGetVariableTensor,
      TfLiteInterpreterGetSignatureKey, TfLiteInterpreterGetSignatureRunner,
      TfLiteSignatureRunnerGetInputName, TfLiteSignatureRunnerGetOutputName,
      TfLiteSignatureRunnerGetInputTensor, TfLiteSignatureRunnerGetOutputTensor, TfLiteTensorData,
      TfLiteTensorName);
  ExpectEachGives(
      kTfLiteError, TfLiteInterpreterOptionsEnableCancellation, TfLiteInterpreterResizeInputTensor,
      TfLiteInterpreterAllocateTensors, TfLiteInterpreterInvoke, TfLiteInterpreterCancel,
      TfLiteInterpreterResetVariableTensors, TfLiteSignatureRunnerResizeInputTensor,
      TfLiteSignatureRunnerAllocateTensors, TfLiteSignatureRunnerInvoke,
      TfLiteSignatureRunnerCancel, TfLiteTensorCopyFromBuffer, TfLiteTensorCopyToBuffer);
  ExpectEachGives(0, TfLiteInterpreterGetInputTensorCount, TfLiteInterpreterGetOutputTensorCount,
                  TfLiteInterpreterGetVariableTensorCount, TfLiteInterpreterGetSignatureCount,
                  TfLiteSignatureRunnerGetInputCount, TfLiteSignatureRunnerGetOutputCount,
                  TfLiteTensorType, TfLiteTensorByteSize);
  ExpectEachGives(-1, TfLiteInterpreterGetInputTensorIndex, TfLiteInterpreterGetOutputTensorIndex,
                  TfLiteTensorNumDims, TfLiteTensorDim);
  EXPECT_EQ(TfLiteTensorQuantizationParams(nullptr).scale, 0);
  [](auto... functions) { (CallWithZeros(functions), ...); }(
      TfLiteModelDelete, TfLiteInterpreterOptionsDelete, TfLiteInterpreterOptionsSetNumThreads,
      TfLiteInterpreterOptionsSetErrorReporter, TfLiteInterpreterOptionsAddDelegate,
      TfLiteInterpreterOptionsAddOperator, TfLiteInterpreterDelete, TfLiteSignatureRunnerDelete);
}

TEST_F(CApiTest, CreationFailsWithItsCause) {
  ExpectReport(!TfLiteModelCreateWithErrorReporter("<html></html>", 13, AppendMessage, &messages),
               "not a .tflite file");
  ExpectReport(!TfLiteModelCreateFromFileWithErrorReporter("/no/model", AppendMessage, &messages),
               "could not load \"/no/model\": No such file");
  Create(Chain({"Foo"}));
  ExpectReport(!interpreter, "does not have: Foo");
  TfLiteInterpreterOptionsAddOperator(options, nullptr);
  Create(Chain({"NEG"}));
  ExpectReport(!interpreter, "operator plug-in");
  TfLiteInterpreterOptionsAddDelegate(options, reinterpret_cast<TfLiteOpaqueDelegate*>(this));
  Create(Chain({"NEG"}));
  ExpectReport(!interpreter, "delegate plug-in");
  TfLiteInterpreterOptionsSetNumThreads(options, -2);
  Create(Chain({"NEG"}));
  ExpectReport(!interpreter, "-2 threads");
}

TEST_F(CApiTest, AShapeThatTheModelRefusesFailsInAllocation) {
  ModelBuilder model = Chain({"ADD"});
  model.graphs[0].nodes[0].inputs.push_back(model.graphs[0].AddTensor(F32({2}, {1, 2}).Constant()));
  CreateAndAllocate(model);
  ASSERT_EQ(Resize({3}), kTfLiteOk);
  ExpectReport(TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk, "node 0 (ADD)");
  ASSERT_EQ(Resize({1}), kTfLiteOk);
  ASSERT_EQ(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
  ExpectReport(Write(TfLiteInterpreterGetTensor(interpreter, 2), {0, 0}) != kTfLiteOk, "read-only");
  EXPECT_EQ(Run({10}), (Floats{11, 12}));
}

TEST_F(CApiTest, TheTensorStructHasItsFields) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  graph.AddInput(U8({1, 3}).Dynamic({-1, 3}).Quantized(0.5, 7).Named("pixels"));
  graph.outputs = {graph.AddTensor(I8({1, 2}, {5, 6}).PerChannel({2, 3}, 1).Constant())};
  Create(model);
  EXPECT_STREQ(TfLiteTensorName(input()), "pixels");
  EXPECT_EQ(TfLiteTensorType(input()), 3);
  EXPECT_EQ(TfLiteTensorQuantizationParams(input()).zero_point, 7);
  EXPECT_EQ(input()->allocation_type, kTfLiteArenaRw);
  EXPECT_EQ(input()->dims_signature->data[0], -1);
  EXPECT_EQ(TfLiteInterpreterOutputTensorIndices(interpreter)[0], 1);
  const auto* affine = static_cast<const TfLiteAffineQuantization*>(output()->quantization.params);
  EXPECT_EQ(affine->scale->size, 2);
  EXPECT_EQ(affine->scale->data[1], 3);
  EXPECT_EQ(affine->quantized_dimension, 1);
  EXPECT_EQ(output()->type, 9);
  EXPECT_EQ(output()->data.int8[1], 6);
}

TEST_F(CApiTest, AStringInputTakesWellFormedStringsOnly) {
  const Literal words = Strings({2}, {"flat", "run"});
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  graph.outputs = {graph.Apply(
      "GATHER", {}, {graph.AddInput(words), graph.AddTensor(I32({1}, {1}).Constant())}, words)};
  CreateAndAllocate(model);
  ExpectReport(TfLiteTensorCopyFromBuffer(input(), words.bytes.data(), 17) != kTfLiteOk,
               "past the end");
  ASSERT_EQ(TfLiteTensorCopyFromBuffer(input(), words.bytes.data(), words.bytes.size()), kTfLiteOk);
  ASSERT_EQ(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
  EXPECT_EQ(std::string(output()->data.raw + 12, output()->bytes - 12), "run");
  input()->data.i32[2] = 1000;
  ExpectReport(TfLiteInterpreterInvoke(interpreter) != kTfLiteOk, "past the end");
}

// Gives the last run's input, negated.
ModelBuilder Delay() {
  ModelBuilder model = Chain({});
  GraphBuilder& graph = model.graphs[0];
  const int previous = graph.AddTensor(F32({2}).Variable());
  graph.outputs = {graph.Apply("NEG", {}, {previous}, F32({2}))};
  graph.nodes.push_back({"ABS", {}, {0}, {previous}});
  return model;
}

TEST_F(CApiTest, VariablesLastUntilTheyAreReset) {
  CreateAndAllocate(Delay());
  ASSERT_EQ(TfLiteInterpreterGetVariableTensorCount(interpreter), 1);
  EXPECT_EQ(Run({1, 2}), (Floats{0, 0}));
  ASSERT_EQ(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
  EXPECT_EQ(Run({3, 4}), (Floats{-1, -2}));
  EXPECT_EQ(ReadFloats(TfLiteInterpreterGetVariableTensor(interpreter, 0)), (Floats{3, 4}));
  for (const auto reset :
       {TfLiteInterpreterResetVariableTensors, TFL_InterpreterResetVariableTensorsToZero}) {
    ASSERT_EQ(reset(interpreter), kTfLiteOk);
    EXPECT_EQ(Run({1, 2}), (Floats{0, 0}));
  }
}

TEST_F(CApiTest, ASignatureRunsByName) {
  ModelBuilder model = Chain({"NEG"});
  model.graphs.push_back(Chain({"SQUARE"}).graphs[0]);
  model.signatures = {{"square", 1, {{"side", 0}}, {{"area", 1}}}};
  Create(model);
  ASSERT_EQ(TfLiteInterpreterGetSignatureCount(interpreter), 1);
  TfLiteSignatureRunner* runner = TfLiteInterpreterGetSignatureRunner(
      interpreter, TfLiteInterpreterGetSignatureKey(interpreter, 0));
  EXPECT_STREQ(TfLiteSignatureRunnerGetInputName(runner, 0), "side");
  EXPECT_STREQ(TfLiteSignatureRunnerGetOutputName(runner, 0), "area");
  ExpectReport(!TfLiteSignatureRunnerGetInputTensor(runner, "x"), "has no input \"x\"");
  ExpectReport(!TfLiteSignatureRunnerGetOutputTensor(runner, nullptr), "has no output");
  ExpectReport(TfLiteSignatureRunnerInvoke(runner) != kTfLiteOk, "call AllocateTensors");
  const int three = 3;
  EXPECT_EQ(TfLiteSignatureRunnerResizeInputTensor(runner, "side", &three, 1), kTfLiteOk);
  EXPECT_EQ(TfLiteSignatureRunnerAllocateTensors(runner), kTfLiteOk);
  EXPECT_EQ(Write(TfLiteSignatureRunnerGetInputTensor(runner, "side"), {1, 2, 3}), kTfLiteOk);
  EXPECT_EQ(TfLiteSignatureRunnerInvoke(runner), kTfLiteOk);
  EXPECT_EQ(ReadFloats(TfLiteSignatureRunnerGetOutputTensor(runner, "area")), (Floats{1, 4, 9}));
  TfLiteSignatureRunnerDelete(runner);
}

TEST_F(CApiTest, AnotherThreadCancelsOneRun) {
  ASSERT_EQ(TfLiteInterpreterOptionsEnableCancellation(options, true), kTfLiteOk);
  CreateAndAllocate(CountingLoop(0, 10));
  std::atomic<bool> has_ended = false;
  std::thread canceller([&] {
    for (; !has_ended; std::this_thread::yield()) TfLiteInterpreterCancel(interpreter);
  });
  ExpectReport(TfLiteInterpreterInvoke(interpreter) == kTfLiteCancelled, "cancelled");
  has_ended = true;
  canceller.join();
  input()->data.i32[0] = 12;
  ASSERT_EQ(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
  EXPECT_EQ(output()->data.i32[0], 12);
}

// y = 2 * x, through the early names alone.
void DoubleTheEarlyWay(const TFL_Model* model, float x) {
  TFL_InterpreterOptions* options = TFL_NewInterpreterOptions();
  TFL_InterpreterOptionsSetNumThreads(options, 2);
  TFL_Interpreter* interpreter = TFL_NewInterpreter(model, options);
  TFL_DeleteInterpreterOptions(options);
  const int count = 20'000;
  EXPECT_EQ(TFL_InterpreterGetInputTensorCount(interpreter), 1);
  EXPECT_EQ(TFL_InterpreterGetOutputTensorCount(interpreter), 1);
  EXPECT_EQ(TFL_TensorData(TFL_InterpreterGetInputTensor(interpreter, 0)), nullptr);
  EXPECT_EQ(TFL_InterpreterResizeInputTensor(interpreter, 0, &count, 1), kTfLiteOk);
  EXPECT_EQ(TFL_InterpreterAllocateTensors(interpreter), kTfLiteOk);
  Floats values(count, x);
  TFL_Tensor* input = TFL_InterpreterGetInputTensor(interpreter, 0);
  EXPECT_EQ(TFL_TensorCopyFromBuffer(input, values.data(), TFL_TensorByteSize(input)), kTfLiteOk);
  EXPECT_EQ(TFL_InterpreterInvoke(interpreter), kTfLiteOk);
  const TFL_Tensor* output = TFL_InterpreterGetOutputTensor(interpreter, 0);
  EXPECT_EQ(TFL_TensorCopyToBuffer(output, values.data(), count * sizeof(float)), kTfLiteOk);
  EXPECT_TRUE(values == Floats(count, 2 * x));
  EXPECT_EQ(TFL_TensorType(output), kTfLiteFloat32);
  EXPECT_EQ(TFL_TensorNumDims(output), 1);
  EXPECT_EQ(TFL_TensorDim(output, 0), count);
  TFL_DeleteInterpreter(interpreter);
}

TEST_F(CApiTest, AModelFromAFileServesSeveralThreads) {
  ModelBuilder builder = Chain({"MUL"});
  builder.graphs[0].nodes[0].inputs.push_back(builder.graphs[0].AddTensor(F32({}, {2}).Constant()));
  file = builder.Finish();
  const std::string path = testing::TempDir() + std::to_string(getpid()) + ".tflite";
  FILE* out = std::fopen(path.c_str(), "wb");
  std::fwrite(file.data(), 1, file.size(), out);
  std::fclose(out);
  TFL_Model* model = TFL_NewModelFromFile(path.c_str());
  std::remove(path.c_str());
  std::thread first(DoubleTheEarlyWay, model, 1), second(DoubleTheEarlyWay, model, 5);
  first.join();
  second.join();
  interpreter = TfLiteInterpreterCreate(model, nullptr);
  TFL_DeleteModel(model);
  ASSERT_EQ(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
  EXPECT_EQ(Run({1, 2}), (Floats{2, 4}));
}

}  // namespace
}  // namespace flatrun::test
