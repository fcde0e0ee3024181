#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "core/capi/handles.h"
#include "core/graph/reader.h"

namespace flatrun::capi {
namespace {

Status ReadFromMemory(const void* bytes, size_t size, Model& model) {
  if (bytes == nullptr) return Invalid("the model's bytes are null");
  return ReadModel({{static_cast<const std::byte*>(bytes), size}}, model);
}

Status ReadFromFile(const char* path, Model& model) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) return Invalid("{}", error.message());
  Buffer bytes;
  FLATRUN_TRY(bytes.Reserve(model.allocator(), size));
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path, "rb"), std::fclose);
  if (file == nullptr) return Invalid("{}", std::string_view(std::strerror(errno)));
  const size_t read = std::fread(bytes.data(), 1, size, file.get());
  if (read != size) return Invalid("only {} of its {} bytes could be read", read, size);
  return ReadModel({.flatbuffer = model.Keep(std::move(bytes), size), .have_spare_bytes = true},
                   model);
}

TfLiteModel* NewModel(const Reporter& reporter, FunctionRef<Status(Model&)> read) {
  const auto model = std::make_shared<Model>();
  return reporter.Report(read(*model)) == kTfLiteOk ? new TfLiteModel{model} : nullptr;
}

}  // namespace
}  // namespace flatrun::capi

const char* TfLiteVersion() { return "2.19.0+flatrun"; }

const char* TfLiteExtensionApisVersion() { return TfLiteVersion(); }

int TfLiteSchemaVersion() { return 3; }

TfLiteModel* TfLiteModelCreate(const void* bytes, size_t size) {
  return TfLiteModelCreateWithErrorReporter(bytes, size, nullptr, nullptr);
}

TfLiteModel* TfLiteModelCreateWithErrorReporter(const void* bytes, size_t size,
                                                FlatrunReporter reporter, void* user_data) {
  return flatrun::capi::NewModel({reporter, user_data}, [&](flatrun::Model& model) {
    return flatrun::capi::ReadFromMemory(bytes, size, model);
  });
}

TfLiteModel* TfLiteModelCreateFromFile(const char* path) {
  return TfLiteModelCreateFromFileWithErrorReporter(path, nullptr, nullptr);
}

TfLiteModel* TfLiteModelCreateFromFileWithErrorReporter(const char* path, FlatrunReporter reporter,
                                                        void* user_data) {
  return flatrun::capi::NewModel({reporter, user_data}, [&](flatrun::Model& model) {
    if (path == nullptr) return flatrun::Invalid("the model's path is null");
    return flatrun::capi::ReadFromFile(path, model).At("could not load \"{}\"", path);
  });
}

void TfLiteModelDelete(TfLiteModel* model) { delete model; }
