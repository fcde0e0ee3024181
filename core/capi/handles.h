#pragma once

// What the C API's opaque pointers point to.

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/capi/foreign_kernel.h"
#include "core/capi/reporter.h"
#include "core/capi/tensor_view.h"
#include "core/runtime/interpreter.h"

struct TfLiteModel {
  std::shared_ptr<const flatrun::Model> model;
};

struct TfLiteInterpreterOptions {
  int threads = -1, xnnpack_threads = 0;
  bool can_cancel = false;
  std::vector<flatrun::capi::ForeignOp> ops;
  const char* fault = nullptr;  // Why no interpreter can be made. A setter cannot return it.
  flatrun::capi::Reporter reporter;
};

// Gives an Interpreter the C API's order of calls: resize, allocate, invoke. The interpreter's own
// functions and a signature runner's differ only in the subgraph.
struct TfLiteInterpreter {
 public:
  TfLiteInterpreter(std::unique_ptr<flatrun::Interpreter> interpreter,
                    const TfLiteInterpreterOptions& options);

  const flatrun::Model& model() const { return interpreter_->model(); }
  const flatrun::Graph& main_graph() const { return model().graphs[0]; }
  const std::vector<int>& variables() const { return variables_; }
  TfLiteStatus Report(flatrun::Status status) const { return options_.reporter.Report(status); }

  // Of a tensor that exists. Its address never changes.
  TfLiteTensor* ViewOf(int subgraph, int tensor) const;
  TfLiteStatus Resize(int subgraph, int input, const int* dims, int rank);
  TfLiteStatus Allocate(int subgraph);
  TfLiteStatus Invoke(int subgraph);
  TfLiteStatus ResetVariables();
  TfLiteStatus Cancel() const;

 private:
  flatrun::Status TakeInputs(int subgraph);
  // Brings the views up to date, and then reports.
  TfLiteStatus Finish(flatrun::Status status);

  std::unique_ptr<flatrun::Interpreter> interpreter_;
  TfLiteInterpreterOptions options_;
  std::vector<bool> is_allocated_;
  std::vector<int> variables_;
  mutable std::map<std::pair<int, int>, flatrun::capi::TensorView> views_;
};

namespace flatrun::capi {

// Null, with a report, if there is no such item.
template <typename T>
const T* ItemAt(const TfLiteInterpreter& owner, const std::vector<T>& list, int i,
                const char* what) {
  if (static_cast<size_t>(i) < list.size()) return &list[i];
  owner.Report(Invalid("{} {} does not exist: there are {}", what, i, list.size()));
  return nullptr;
}

}  // namespace flatrun::capi
