#include "core/capi/c_api_early.h"

TFL_Model* TFL_NewModel(const void* bytes, size_t size) { return TfLiteModelCreate(bytes, size); }

TFL_Model* TFL_NewModelFromFile(const char* path) { return TfLiteModelCreateFromFile(path); }

void TFL_DeleteModel(TFL_Model* model) { TfLiteModelDelete(model); }

TFL_InterpreterOptions* TFL_NewInterpreterOptions() { return TfLiteInterpreterOptionsCreate(); }

void TFL_DeleteInterpreterOptions(TFL_InterpreterOptions* options) {
  TfLiteInterpreterOptionsDelete(options);
}

void TFL_InterpreterOptionsSetNumThreads(TFL_InterpreterOptions* options, int32_t threads) {
  TfLiteInterpreterOptionsSetNumThreads(options, threads);
}

TFL_Interpreter* TFL_NewInterpreter(const TFL_Model* model, const TFL_InterpreterOptions* options) {
  return TfLiteInterpreterCreate(model, options);
}

void TFL_DeleteInterpreter(TFL_Interpreter* interpreter) { TfLiteInterpreterDelete(interpreter); }

TFL_Status TFL_InterpreterResetVariableTensorsToZero(TFL_Interpreter* interpreter) {
  return TfLiteInterpreterResetVariableTensors(interpreter);
}

int32_t TFL_InterpreterGetInputTensorCount(const TFL_Interpreter* interpreter) {
  return TfLiteInterpreterGetInputTensorCount(interpreter);
}

TFL_Tensor* TFL_InterpreterGetInputTensor(const TFL_Interpreter* interpreter, int32_t input) {
  return TfLiteInterpreterGetInputTensor(interpreter, input);
}

TFL_Status TFL_InterpreterResizeInputTensor(TFL_Interpreter* interpreter, int32_t input,
                                            const int* dims, int32_t rank) {
  return TfLiteInterpreterResizeInputTensor(interpreter, input, dims, rank);
}

TFL_Status TFL_InterpreterAllocateTensors(TFL_Interpreter* interpreter) {
  return TfLiteInterpreterAllocateTensors(interpreter);
}

TFL_Status TFL_InterpreterInvoke(TFL_Interpreter* interpreter) {
  return TfLiteInterpreterInvoke(interpreter);
}

int32_t TFL_InterpreterGetOutputTensorCount(const TFL_Interpreter* interpreter) {
  return TfLiteInterpreterGetOutputTensorCount(interpreter);
}

const TFL_Tensor* TFL_InterpreterGetOutputTensor(const TFL_Interpreter* interpreter,
                                                 int32_t output) {
  return TfLiteInterpreterGetOutputTensor(interpreter, output);
}

TFL_Type TFL_TensorType(const TFL_Tensor* tensor) { return TfLiteTensorType(tensor); }

int32_t TFL_TensorNumDims(const TFL_Tensor* tensor) { return TfLiteTensorNumDims(tensor); }

int32_t TFL_TensorDim(const TFL_Tensor* tensor, int32_t axis) {
  return TfLiteTensorDim(tensor, axis);
}

size_t TFL_TensorByteSize(const TFL_Tensor* tensor) { return TfLiteTensorByteSize(tensor); }

void* TFL_TensorData(const TFL_Tensor* tensor) { return TfLiteTensorData(tensor); }

TFL_Status TFL_TensorCopyFromBuffer(TFL_Tensor* tensor, const void* from, size_t size) {
  return TfLiteTensorCopyFromBuffer(tensor, from, size);
}

TFL_Status TFL_TensorCopyToBuffer(const TFL_Tensor* tensor, void* to, size_t size) {
  return TfLiteTensorCopyToBuffer(tensor, to, size);
}
