#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdio>

#include "core/capi/c_api.h"
#include "tests/core/support/graphs.h"

namespace flatrun::test {

using Floats = std::vector<float>;

inline void AppendMessage(void* text, const char* format, va_list args) {
  std::array<char, 500> line{};
  std::vsnprintf(line.data(), line.size(), format, args);
  *static_cast<std::string*>(text) += line.data();
}

inline TfLiteStatus Write(TfLiteTensor* tensor, const Floats& values) {
  return TfLiteTensorCopyFromBuffer(tensor, values.data(), values.size() * sizeof(float));
}

inline Floats ReadFloats(const TfLiteTensor* tensor) {
  Floats values(TfLiteTensorByteSize(tensor) / sizeof(float));
  EXPECT_EQ(TfLiteTensorCopyToBuffer(tensor, values.data(), TfLiteTensorByteSize(tensor)),
            kTfLiteOk);
  return values;
}

class CApiTest : public testing::Test {
 protected:
  CApiTest() { TfLiteInterpreterOptionsSetErrorReporter(options, AppendMessage, &messages); }
  ~CApiTest() override {
    TfLiteInterpreterOptionsDelete(options);
    TfLiteInterpreterDelete(interpreter);
  }

  // The interpreter outlives its model and its options.
  void Create(const ModelBuilder& builder) {
    file = builder.Finish();
    TfLiteModel* model = TfLiteModelCreate(file.data(), file.size());
    TfLiteInterpreterOptions* copy = TfLiteInterpreterOptionsCopy(options);
    interpreter = TfLiteInterpreterCreate(model, copy);
    TfLiteInterpreterOptionsDelete(copy);
    TfLiteModelDelete(model);
  }
  void CreateAndAllocate(const ModelBuilder& builder) {
    Create(builder);
    ASSERT_EQ(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk) << messages;
  }
  TfLiteTensor* input() const { return TfLiteInterpreterGetInputTensor(interpreter, 0); }
  const TfLiteTensor* output() const { return TfLiteInterpreterGetOutputTensor(interpreter, 0); }
  TfLiteStatus Resize(const Ints& dims) const {
    return TfLiteInterpreterResizeInputTensor(interpreter, 0, dims.data(), dims.size());
  }
  Floats Run(const Floats& values) const {
    EXPECT_EQ(Write(input(), values), kTfLiteOk);
    EXPECT_EQ(TfLiteInterpreterInvoke(interpreter), kTfLiteOk) << messages;
    return ReadFloats(output());
  }
  void ExpectReport(bool has_failed, const char* text) {
    EXPECT_TRUE(has_failed) << text;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, text, std::exchange(messages, ""));
  }

  std::string messages;
  ModelFile file;
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  TfLiteInterpreter* interpreter = nullptr;
};

}  // namespace flatrun::test
