/* The names that the TensorFlow Lite C API had in August 2018, for the functions of c_api.h. */
#ifndef FLATRUN_C_API_EARLY_H_
#define FLATRUN_C_API_EARLY_H_

#include "c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*): this is C. */
typedef TfLiteModel TFL_Model;
typedef TfLiteInterpreterOptions TFL_InterpreterOptions;
typedef TfLiteInterpreter TFL_Interpreter;
typedef TfLiteTensor TFL_Tensor;
typedef TfLiteStatus TFL_Status;
typedef TfLiteType TFL_Type;
/* NOLINTEND(modernize-*) */

TFL_Model* TFL_NewModel(const void* bytes, size_t size);
TFL_Model* TFL_NewModelFromFile(const char* path);
void TFL_DeleteModel(TFL_Model* model);

TFL_InterpreterOptions* TFL_NewInterpreterOptions(void);
void TFL_DeleteInterpreterOptions(TFL_InterpreterOptions* options);
void TFL_InterpreterOptionsSetNumThreads(TFL_InterpreterOptions* options, int32_t threads);

TFL_Interpreter* TFL_NewInterpreter(const TFL_Model* model, const TFL_InterpreterOptions* options);
void TFL_DeleteInterpreter(TFL_Interpreter* interpreter);
TFL_Status TFL_InterpreterResetVariableTensorsToZero(TFL_Interpreter* interpreter);
int32_t TFL_InterpreterGetInputTensorCount(const TFL_Interpreter* interpreter);
TFL_Tensor* TFL_InterpreterGetInputTensor(const TFL_Interpreter* interpreter, int32_t input);
TFL_Status TFL_InterpreterResizeInputTensor(TFL_Interpreter* interpreter, int32_t input,
                                            const int* dims, int32_t rank);
TFL_Status TFL_InterpreterAllocateTensors(TFL_Interpreter* interpreter);
TFL_Status TFL_InterpreterInvoke(TFL_Interpreter* interpreter);
int32_t TFL_InterpreterGetOutputTensorCount(const TFL_Interpreter* interpreter);
const TFL_Tensor* TFL_InterpreterGetOutputTensor(const TFL_Interpreter* interpreter,
                                                 int32_t output);

TFL_Type TFL_TensorType(const TFL_Tensor* tensor);
int32_t TFL_TensorNumDims(const TFL_Tensor* tensor);
int32_t TFL_TensorDim(const TFL_Tensor* tensor, int32_t axis);
size_t TFL_TensorByteSize(const TFL_Tensor* tensor);
void* TFL_TensorData(const TFL_Tensor* tensor);
TFL_Status TFL_TensorCopyFromBuffer(TFL_Tensor* tensor, const void* from, size_t size);
TFL_Status TFL_TensorCopyToBuffer(const TFL_Tensor* tensor, void* to, size_t size);

#ifdef __cplusplus
}
#endif

#endif
