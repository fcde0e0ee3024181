/* classify MODEL INPUT: prints the class with the highest score.
 * INPUT holds the bytes of the model's input tensor, such as raw RGB pixels. */
#include <flatrun/c_api.h>
#include <stdio.h>

static bool ReadInput(const char* path, TfLiteTensor* input) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) {
    perror(path);
    return false;
  }
  const size_t size = TfLiteTensorByteSize(input);
  const bool fits = fread(TfLiteTensorData(input), 1, size, file) == size && fgetc(file) == EOF;
  fclose(file);
  if (!fits) fprintf(stderr, "%s must hold exactly %zu bytes\n", path, size);
  return fits;
}

static float ScoreAt(const TfLiteTensor* scores, size_t i) {
  const void* data = TfLiteTensorData(scores);
  const TfLiteType type = TfLiteTensorType(scores);
  if (type == kTfLiteFloat32) return ((const float*)data)[i];
  const TfLiteQuantizationParams params = TfLiteTensorQuantizationParams(scores);
  const int code = type == kTfLiteInt8 ? ((const int8_t*)data)[i] : ((const uint8_t*)data)[i];
  return params.scale * (float)(code - params.zero_point);
}

static bool PrintBest(const TfLiteTensor* scores) {
  const TfLiteType type = TfLiteTensorType(scores);
  const size_t count = TfLiteTensorByteSize(scores) / (type == kTfLiteFloat32 ? sizeof(float) : 1);
  if (count == 0 || (type != kTfLiteFloat32 && type != kTfLiteInt8 && type != kTfLiteUInt8)) {
    fputs("the model's first output must hold float32, int8 or uint8 scores\n", stderr);
    return false;
  }
  size_t best = 0;
  for (size_t i = 1; i < count; ++i) {
    if (ScoreAt(scores, i) > ScoreAt(scores, best)) best = i;
  }
  printf("class %zu, score %.3f\n", best, ScoreAt(scores, best));
  return true;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: classify MODEL INPUT\n", stderr);
    return 2;
  }
  /* With no error reporter, the library says on stderr why a call failed. */
  TfLiteModel* model = TfLiteModelCreateFromFile(argv[1]);
  if (model == NULL) return 1;
  TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, NULL);
  TfLiteModelDelete(model);

  const bool ok = TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk &&
                  ReadInput(argv[2], TfLiteInterpreterGetInputTensor(interpreter, 0)) &&
                  TfLiteInterpreterInvoke(interpreter) == kTfLiteOk &&
                  PrintBest(TfLiteInterpreterGetOutputTensor(interpreter, 0));
  TfLiteInterpreterDelete(interpreter);
  return ok ? 0 : 1;
}
