#include "core/capi/handles.h"

#include "core/graph/strings.h"

using flatrun::Invalid;
using flatrun::Status;
using flatrun::Subgraph;

TfLiteInterpreter::TfLiteInterpreter(std::unique_ptr<flatrun::Interpreter> interpreter,
                                     const TfLiteInterpreterOptions& options)
    : interpreter_(std::move(interpreter)),
      options_(options),
      is_allocated_(model().graphs.size()) {
  for (int i = 0; i < std::ssize(main_graph().tensors); ++i) {
    if (main_graph().tensors[i].is_variable) variables_.push_back(i);
  }
}

TfLiteTensor* TfLiteInterpreter::ViewOf(int subgraph, int tensor) const {
  Subgraph& graph = interpreter_->subgraph(subgraph);
  const auto [entry, is_new] =
      views_.try_emplace({subgraph, tensor}, graph, tensor, options_.reporter);
  if (is_new) {
    // Folding polls, and must not meet the cancel flag of an earlier run.
    interpreter_->control().Start(-1);
    Report(graph.Materialize(tensor));
    entry->second.Update(is_allocated_[subgraph]);
  }
  return &entry->second;
}

TfLiteStatus TfLiteInterpreter::Finish(Status status) {
  for (auto& [key, view] : views_) view.Update(is_allocated_[key.first]);
  return Report(status);
}

TfLiteStatus TfLiteInterpreter::Resize(int subgraph, int input, const int* dims, int rank) {
  Subgraph& graph = interpreter_->subgraph(subgraph);
  if (flatrun::capi::ItemAt(*this, graph.graph().inputs, input, "input") == nullptr) {
    return kTfLiteError;
  }
  if (rank < 0 || rank > flatrun::kMaxRank) {
    return Report(Invalid("the rank {} is not in [0, {}]", rank, flatrun::kMaxRank));
  }
  if (dims == nullptr && rank > 0) return Report(Invalid("the list of dimensions is null"));
  const flatrun::Shape shape = flatrun::Dims(dims, rank);
  const flatrun::Tensor& tensor = graph.input(input);
  if (shape == tensor.shape()) return kTfLiteOk;
  const Status status = graph.ResizeInput(input, shape);
  if (status.ok()) is_allocated_[subgraph] = false;
  return Finish(status);
}

TfLiteStatus TfLiteInterpreter::Allocate(int subgraph) {
  if (is_allocated_[subgraph]) return kTfLiteOk;
  Subgraph& graph = interpreter_->subgraph(subgraph);
  Status status = graph.Prepare();
  if (status.ok()) status = graph.ResetVariables();
  is_allocated_[subgraph] = status.ok();
  return Finish(status);
}

Status TfLiteInterpreter::TakeInputs(int subgraph) {
  if (!is_allocated_[subgraph]) return Invalid("call AllocateTensors before Invoke");
  for (auto& [key, view] : views_) FLATRUN_TRY(view.AdoptReplacement());
  Subgraph& graph = interpreter_->subgraph(subgraph);
  for (int i = 0; i < graph.input_count(); ++i) {
    const flatrun::Tensor& input = graph.input(i);
    if (input.type() != flatrun::Type::kString) continue;
    // The caller may have written their offsets through the data pointer.
    FLATRUN_TRY(flatrun::CheckStrings({input.bytes(), input.byte_size()}, input.count())
                    .At("input {}", input));
  }
  return flatrun::Ok();
}

TfLiteStatus TfLiteInterpreter::Invoke(int subgraph) {
  const Status status = TakeInputs(subgraph);
  return Finish(status.ok() ? interpreter_->Run(subgraph) : status);
}

TfLiteStatus TfLiteInterpreter::ResetVariables() {
  // This API has no other way to start afresh.
  if (interpreter_->state().is_lost()) return Finish(interpreter_->Reset());
  Status status;
  for (int i = 0; i < interpreter_->subgraph_count() && status.ok(); ++i) {
    status = interpreter_->subgraph(i).ResetVariables();
  }
  return Finish(status);
}

TfLiteStatus TfLiteInterpreter::Cancel() const {
  if (!options_.can_cancel) return Report(Invalid("the options did not enable cancellation"));
  interpreter_->control().Cancel();
  return kTfLiteOk;
}
