/* Kernels of your own, written against TensorFlow Lite's TfLiteRegistration. */
#ifndef FLATRUN_C_API_KERNELS_H_
#define FLATRUN_C_API_KERNELS_H_

/* NOLINTBEGIN(modernize-*): this is C. */
#include "c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

struct TfLiteRegistration;

/* Lists of indices into TfLiteContext::tensors. An input that is left out is -1. */
typedef struct TfLiteNode {
  TfLiteIntArray* inputs;
  TfLiteIntArray* outputs;
  TfLiteIntArray* intermediates;
  TfLiteIntArray* temporaries; /* The kernel may free this list, and put another in its place. */
  void* user_data;             /* What `init` returned. */
  void* builtin_data;          /* A builtin operator's options, as its TfLite...Params struct. */
  const void* custom_initial_data;
  int custom_initial_data_size;
  TfLiteDelegate* delegate; /* Null. */
  bool might_have_side_effect;
} TfLiteNode;

/* Each node has its own, which holds that node's tensors. The functions that serve delegates and
 * microcontrollers return kTfLiteError or null. */
typedef struct TfLiteContext TfLiteContext;
struct TfLiteContext {
  size_t tensors_size;
  TfLiteStatus (*GetExecutionPlan)(TfLiteContext* context, TfLiteIntArray** plan);
  TfLiteTensor* tensors;
  void* impl_;
  /* Takes `dims` over. In `invoke`, only a kTfLiteDynamic output may change its shape. */
  TfLiteStatus (*ResizeTensor)(TfLiteContext* context, TfLiteTensor* tensor, TfLiteIntArray* dims);
  void (*ReportError)(TfLiteContext* context, const char* format, ...);
  TfLiteStatus (*AddTensors)(TfLiteContext* context, int count, int* first_index);
  TfLiteStatus (*GetNodeAndRegistration)(TfLiteContext* context, int index, TfLiteNode** node,
                                         struct TfLiteRegistration** registration);
  void* ReplaceNodeSubsetsWithDelegateKernels; /* Null. */
  int recommended_num_threads;
  void* (*GetExternalContext)(TfLiteContext* context, int type);
  void (*SetExternalContext)(TfLiteContext* context, int type, void* external);
  bool allow_fp32_relax_to_fp16;
  void* profiler;
  void* unused[6]; /* Null. */
  TfLiteTensor* (*GetTensor)(const TfLiteContext* context, int index);
  void* more_unused[6]; /* Null. */
};

/* Only `invoke` is needed. flatrun reads no field after it. */
typedef struct TfLiteRegistration {
  /* `buffer` is a custom operator's options, or a builtin one's `builtin_data`. */
  void* (*init)(TfLiteContext* context, const char* buffer, size_t length);
  void (*free)(TfLiteContext* context, void* user_data);
  /* Sizes the outputs. It is called again when an input's shape changes. */
  TfLiteStatus (*prepare)(TfLiteContext* context, TfLiteNode* node);
  TfLiteStatus (*invoke)(TfLiteContext* context, TfLiteNode* node);
  const char* (*profiling_string)(const TfLiteContext* context, const TfLiteNode* node);
  int32_t builtin_code;
  const char* custom_name;
  int version;
  TfLiteOperator* registration_external;
  void* async_kernel;
  uint64_t inplace_operator;
} TfLiteRegistration;

typedef int32_t TfLiteBuiltinOperator; /* An operator's code in the file. */
/* NOLINTEND(modernize-*) */

/* The kernel runs the nodes whose version is in the range, in place of flatrun's own or one that
 * was added earlier. The name and the registration are copied. */
void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions* options,
                                          TfLiteBuiltinOperator op,
                                          const TfLiteRegistration* registration,
                                          int32_t min_version, int32_t max_version);
void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions* options, const char* name,
                                         const TfLiteRegistration* registration,
                                         int32_t min_version, int32_t max_version);

/* These use malloc and free. */
TfLiteIntArray* TfLiteIntArrayCreate(int size);
TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array);
void TfLiteIntArrayFree(TfLiteIntArray* array);
/* Leaves a kernel's tensor without data, as it must be before it is marked kTfLiteDynamic. */
void TfLiteTensorDataFree(TfLiteTensor* tensor);

#ifdef __cplusplus
}
#endif

#endif
