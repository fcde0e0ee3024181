// What go-tflite and tflite_flutter do with the C API, beyond running a model.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "core/capi/c_api_kernels.h"
#include "schema/codes_generated.h"
#include "tests/core/support/c_api_fixture.h"

namespace flatrun::test {
namespace {

TfLiteTensor& InputOf(TfLiteContext* context, TfLiteNode* node, int i = 0) {
  return context->tensors[node->inputs->data[i]];
}

TfLiteTensor& OutputOf(TfLiteContext* context, TfLiteNode* node) {
  return *context->GetTensor(context, node->outputs->data[0]);
}

std::span<float> FloatsOf(const TfLiteTensor& tensor) { return {tensor.data.f, tensor.bytes / 4}; }

TfLiteStatus PrepareLikeInput(TfLiteContext* context, TfLiteNode* node) {
  return context->ResizeTensor(context, &OutputOf(context, node),
                               TfLiteIntArrayCopy(InputOf(context, node).dims));
}

// Multiplies by the float that user_data points to.
TfLiteStatus Scale(TfLiteContext* context, TfLiteNode* node) {
  std::ranges::transform(FloatsOf(InputOf(context, node)), OutputOf(context, node).data.f,
                         [&](float x) { return x * *static_cast<float*>(node->user_data); });
  return kTfLiteOk;
}

// The factor is the first word of its options. The leak checker sees if `free` is not called.
constexpr TfLiteRegistration kScale = {
    .init = [](TfLiteContext*, const char* options, size_t) -> void* {
      auto* factor = new float(3);
      if (options != nullptr) std::memcpy(factor, options, sizeof *factor);
      return factor;
    },
    .free = [](TfLiteContext*, void* factor) { delete static_cast<float*>(factor); },
    .prepare = PrepareLikeInput,
    .invoke = Scale};

TEST_F(CApiTest, ACustomKernelFollowsResizes) {
  {
    // Neither outlives the call, and go-tflite leaves the later fields uninitialised.
    const std::string name = "Triple";
    const std::vector<const void*> functions = {reinterpret_cast<const void*>(kScale.init),
                                                reinterpret_cast<const void*>(kScale.free),
                                                reinterpret_cast<const void*>(kScale.prepare),
                                                reinterpret_cast<const void*>(kScale.invoke)};
    TfLiteInterpreterOptionsAddCustomOp(
        options, name.c_str(), reinterpret_cast<const TfLiteRegistration*>(functions.data()), 1, 1);
  }
  CreateAndAllocate(Chain({"NEG", "Triple", "NEG"}));
  EXPECT_EQ(Run({1, 2}), (Floats{3, 6}));
  ASSERT_EQ(Resize({3}), kTfLiteOk);
  ASSERT_EQ(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
  EXPECT_EQ(TfLiteTensorDim(output(), 0), 3);
  EXPECT_EQ(Run({1, 2, 3}), (Floats{3, 6, 9}));
}

TEST_F(CApiTest, ABuiltinKernelGetsItsOptionsAndOnlyItsVersions) {
  ModelBuilder model = Chain({"LEAKY_RELU"});
  model.graphs[0].nodes[0].options = {"LeakyReluOptions", {{"alpha", 0.5}}};
  TfLiteInterpreterOptionsAddBuiltinOp(options, schema::BuiltinOperator_LEAKY_RELU, &kScale, 2, 9);
  CreateAndAllocate(model);
  EXPECT_EQ(Run({-4, 4}), (Floats{-2, 4}));
  TfLiteInterpreterDelete(interpreter);
  TfLiteInterpreterOptionsAddBuiltinOp(options, schema::BuiltinOperator_LEAKY_RELU, &kScale, 1, 1);
  CreateAndAllocate(model);
  EXPECT_EQ(Run({-4, 4}), (Floats{-2, 2}));
}

TEST_F(CApiTest, OptionsThatHaveNoStructAreRefused) {
  ModelBuilder model = Chain({"BUCKETIZE"});
  model.graphs[0].nodes[0].options = {"BucketizeOptions", {}};
  TfLiteInterpreterOptionsAddBuiltinOp(options, schema::BuiltinOperator_BUCKETIZE, &kScale, 1, 1);
  Create(model);
  ExpectReport(TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk,
               "cannot hand its options");
}

// Keeps the positive values, by way of a temporary.
TfLiteStatus PreparePositives(TfLiteContext* context, TfLiteNode* node) {
  if (node->temporaries->size == 0) {
    TfLiteIntArrayFree(std::exchange(node->temporaries, TfLiteIntArrayCreate(1)));
    context->AddTensors(context, 1, node->temporaries->data);
  }
  TfLiteTensor &room = context->tensors[node->temporaries->data[0]],
               &output = OutputOf(context, node);
  room.type = kTfLiteFloat32;
  room.allocation_type = kTfLiteArenaRw;
  TfLiteTensorDataFree(&output);
  output.allocation_type = kTfLiteDynamic;
  return context->ResizeTensor(context, &room, TfLiteIntArrayCopy(InputOf(context, node).dims));
}

TfLiteStatus KeepPositives(TfLiteContext* context, TfLiteNode* node) {
  float* const kept = context->tensors[node->temporaries->data[0]].data.f;
  const auto is_positive = [](float x) { return x > 0; };
  const auto count =
      std::ranges::copy_if(FloatsOf(InputOf(context, node)), kept, is_positive).out - kept;
  if (count == 0) {
    context->ReportError(context, "%d values are positive", 0);
    return kTfLiteError;
  }
  TfLiteIntArray* dims = TfLiteIntArrayCreate(1);
  dims->data[0] = static_cast<int>(count);
  if (context->ResizeTensor(context, &OutputOf(context, node), dims) != kTfLiteOk)
    return kTfLiteError;
  return TfLiteTensorCopyFromBuffer(&OutputOf(context, node), kept, count * sizeof(float));
}

TEST_F(CApiTest, AKernelMayHaveTemporariesAndDynamicOutputs) {
  const TfLiteRegistration positives = {.prepare = PreparePositives, .invoke = KeepPositives};
  TfLiteInterpreterOptionsAddCustomOp(options, "Positives", &positives, 1, 1);
  CreateAndAllocate(Chain({"Positives", "NEG"}));
  EXPECT_EQ(Run({-1, 2}), (Floats{-2}));
  ASSERT_EQ(Write(input(), {-1, -2}), kTfLiteOk);
  ExpectReport(TfLiteInterpreterInvoke(interpreter) != kTfLiteOk,
               "node 0 (Positives): its kernel failed in invoke: 0 values are positive");
  EXPECT_EQ(Run({1, 2}), (Floats{-1, -2}));
}

TEST_F(CApiTest, AKernelCannotOutgrowAPlannedOutput) {
  const auto grow = [](TfLiteContext* context, TfLiteNode* node) {
    TfLiteIntArray* dims = TfLiteIntArrayCreate(1);
    dims->data[0] = 1000;
    return context->ResizeTensor(context, &OutputOf(context, node), dims);
  };
  const TfLiteRegistration growing = {.invoke = grow};
  TfLiteInterpreterOptionsAddCustomOp(options, "Grow", &growing, 1, 1);
  CreateAndAllocate(Chain({"Grow"}));
  ExpectReport(TfLiteInterpreterInvoke(interpreter) != kTfLiteOk, "did not make it kTfLiteDynamic");
  TfLiteInterpreterDelete(interpreter);
  TfLiteInterpreterOptionsAddCustomOp(options, "Grow", nullptr, 1, 1);
  Create(Chain({"Grow"}));
  ExpectReport(!interpreter, "registration is null");
}

TEST_F(CApiTest, TheXnnpackDelegateSetsTheThreads) {
  const auto count_threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  // What tflite_flutter declares.
  static_assert(sizeof(TfLiteXNNPackDelegateOptions) == 8 + 2 * sizeof(void*));
  TfLiteXNNPackDelegateOptions settings = TfLiteXNNPackDelegateOptionsDefault();
  settings.num_threads = 3;
  const std::array delegates = {TfLiteXNNPackDelegateCreate(&settings),
                                TfLiteXNNPackDelegateCreate(nullptr)};
  for (TfLiteDelegate* delegate : delegates) TfLiteInterpreterOptionsAddDelegate(options, delegate);
  TfLiteInterpreterOptionsSetUseNNAPI(options, true);
  const auto before = count_threads();
  CreateAndAllocate(Chain({"NEG"}));
  EXPECT_GE(count_threads(), before + 2);
  for (TfLiteDelegate* delegate : delegates) TfLiteXNNPackDelegateDelete(delegate);
  EXPECT_EQ(Run({1, 2}), (Floats{-1, -2}));
}

TEST_F(CApiTest, AProgramMayPutItsOwnStringsInAnInput) {
  Literal words = Strings({2}, {"flat", "run"});
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  graph.outputs = {graph.Apply(
      "GATHER", {}, {graph.AddInput(words), graph.AddTensor(I32({1}, {1}).Constant())}, words)};
  CreateAndAllocate(model);
  for (const std::string last : {"run", "longer"}) {
    words = Strings({2}, {"flat", last});
    TfLiteTensor& tensor = *input();
    if (tensor.allocation_type == kTfLiteDynamic) std::free(tensor.data.data);
    std::free(std::exchange(tensor.dims, TfLiteIntArrayCopy(tensor.dims)));
    tensor.data.data = words.bytes.data();
    tensor.bytes = words.bytes.size();
    tensor.allocation_type = kTfLiteMmapRo;
    ASSERT_EQ(TfLiteInterpreterInvoke(interpreter), kTfLiteOk) << messages;
    EXPECT_EQ(std::string(output()->data.raw + 12, output()->bytes - 12), last);
  }
}

}  // namespace
}  // namespace flatrun::test
