#include "core/runtime/interpreter.h"

#include <algorithm>
#include <utility>

#include "core/runtime/rewrites.h"

namespace flatrun {
namespace {

Status CheckOperators(const Model& model, const OpResolver& resolver) {
  std::string names;
  for (const std::string& name : resolver.Missing(model)) {
    AppendFormat(names, names.empty() ? "{}" : ", {}", {name});
  }
  if (names.empty()) return Ok();
  const Status status = Unsupported("the model needs operators that flatrun does not have: ");
  // Appended whole, since Format cuts long text short.
  Status::message() += names;
  return status;
}

bool HasOpenShape(const Graph& graph) {
  return std::ranges::any_of(graph.inputs, [&](int input) {
    return graph.tensors[input].dynamic_axes != 0 || graph.tensors[input].unknown_rank;
  });
}

}  // namespace

Interpreter::Interpreter(std::shared_ptr<const Model> model, InterpreterOptions options)
    : model_(std::move(model)),
      options_(std::move(options)),
      allocator_(UINT64_MAX, &model_->allocator()) {}

Result<std::unique_ptr<Interpreter>> Interpreter::Create(std::shared_ptr<const Model> model,
                                                         InterpreterOptions options) {
  std::unique_ptr<Interpreter> interpreter(new Interpreter(std::move(model), std::move(options)));
  FLATRUN_TRY(interpreter->Init());
  return interpreter;
}

Status Interpreter::Init() {
  FLATRUN_TRY(CheckOperators(*model_, options_.resolver));
  if (model_->missing_file) {
    return Invalid("its weights are in the file \"{}\", which was not supplied",
                   *model_->missing_file);
  }
  for (const Graph& graph : model_->graphs) {
    subgraphs_.push_back(std::make_unique<Subgraph>(
        *this, subgraph_count(),
        options_.rewrite ? Rewritten(*model_, subgraph_count(), options_.resolver) : graph));
  }
  for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) FLATRUN_TRY(subgraph->Init());
  return PrepareAtLoad();
}

Status Interpreter::PrepareAtLoad() {
  if (!options_.any_input_shape && !HasOpenShape(subgraph(0).graph())) {
    FLATRUN_TRY(subgraph(0).Prepare());
  }
  // The file's shapes are the best guess at the rest, and spare the first run the packing. Where
  // they are wrong, a run prepares again and reports what is really at fault.
  for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) {
    const Status status = subgraph->PrepareOnHints();
    if (status.code() == Code::kUnsupported) return status;
  }
  return Ok();
}

Status Interpreter::Run(int subgraph, const RunOptions& options) {
  if (call_depth_ > 0) return Invalid("the model is already running");
  control_.Start(options.timeout_ms);
  return subgraphs_[subgraph]->RunFrom({}, options.profiler);
}

Status Interpreter::Resume(int subgraph, Profiler* profiler) {
  return subgraphs_[subgraph]->RunFrom(subgraphs_[subgraph]->cursor_, profiler);
}

Status Interpreter::Reset() {
  resources_.Reset();
  for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) FLATRUN_TRY(subgraph->Reset());
  return Ok();
}

MemoryUse Interpreter::memory() const {
  return {model_->kept_bytes(), model_->weights().bytes(), allocator_.used()};
}

}  // namespace flatrun
