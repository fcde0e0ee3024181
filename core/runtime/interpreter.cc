#include "core/runtime/interpreter.h"

#include <algorithm>
#include <utility>

#include "core/base/headroom.h"
#include "core/graph/calls.h"
#include "core/graph/graph_size.h"
#include "core/graph/state_use.h"
#include "core/runtime/rewrites.h"

namespace flatrun {
namespace {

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
  if (model == nullptr || model->graphs.empty()) return Invalid("the model has no subgraph");
  if (std::ranges::count(options.delegates, nullptr) > 0) return Invalid("a delegate is null");
  std::unique_ptr<Interpreter> interpreter(new Interpreter(std::move(model), std::move(options)));
  FLATRUN_TRY(interpreter->Init());
  return interpreter;
}

Status Interpreter::Init() {
  constexpr double kLoadMsPerByte = 20e-6;
  control_.Start(options_.load_ms + kLoadMsPerByte * static_cast<double>(model_->kept_bytes()));
  FLATRUN_TRY(MakeSubgraphs());
  FLATRUN_TRY(UnlessTimeout(PrepareAtLoad()));
  control_.Start(-1);
  return faults_->CheckAnyEntry();
}

Status Interpreter::MakeSubgraphs() {
  Headroom headroom;
  FLATRUN_TRY(headroom.Reserve(SizeOf(*model_).bookkeeping_bytes()));
  faults_.emplace(*model_, options_.resolver);
  FLATRUN_TRY(faults_->CheckAnyEntry());
  if (model_->missing_file) {
    return Invalid("its weights are in the file \"{}\", which was not supplied",
                   *model_->missing_file);
  }
  GraphSize size;
  std::vector<int> inlined;
  for (const Graph& graph : model_->graphs) {
    FLATRUN_TRY_ASSIGN(RewrittenGraph made,
                       options_.rewrite ? Rewritten(*model_, subgraph_count(), options_.resolver)
                                        : RewrittenGraph{graph});
    size.Add(made.graph);
    FLATRUN_TRY(size.CheckCap(*model_));
    for (const int callee : made.inlined) inlined.push_back(callee);
    subgraphs_.push_back(
        std::make_unique<Subgraph>(*this, subgraph_count(), std::move(made.graph)));
  }
  for (const int index : inlined) subgraph(index).was_inlined_ = true;
  const std::vector<bool> is_entry = FindEntries(*model_);
  FLATRUN_TRY(headroom.Reserve(size.bookkeeping_bytes()));
  for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) {
    subgraph->is_entry_ = is_entry[subgraph->index()];
    FLATRUN_TRY(subgraph->InitTensors());
    if (faults_->Spoils(subgraph->index())) continue;
    FLATRUN_TRY(faults_->Absorb(subgraph->index(), subgraph->InitNodes()));
  }
  return Ok();
}

Status Interpreter::PrepareAtLoad() {
  if (!options_.any_input_shape && !HasOpenShape(subgraph(0).graph())) {
    FLATRUN_TRY(faults_->Absorb(0, subgraph(0).PrepareStages(1)));
  }
  // The file's shapes are the best guess at the rest, and spare the first run the packing. Where
  // they are wrong, a run prepares again and reports what is really at fault.
  for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) {
    if (subgraph->is_inlined_away() || faults_->Spoils(subgraph->index())) continue;
    static_cast<void>(faults_->Absorb(subgraph->index(), subgraph->PrepareStages(SIZE_MAX)));
  }
  return Ok();
}

void Interpreter::StartPreparing() {
  if (call_depth_ > 0) return;
  // Preparing polls, and must not meet the deadline or the cancel flag of an earlier run.
  control_.Start(-1);
  if (paused_subgraph_ != kAbsent) AbandonRun();
}

Status Interpreter::CheckIdle() const {
  return call_depth_ == 0 ? Ok() : Invalid("the model is already running");
}

Status Interpreter::ApplyDelegate(std::shared_ptr<Delegate> delegate) {
  FLATRUN_TRY(CheckIdle());
  if (delegate == nullptr) return Invalid("the delegate is null");
  if (std::ranges::count(options_.delegates, delegate) > 0) {
    return Invalid("delegate \"{}\" has been applied already", delegate->name());
  }
  FLATRUN_TRY(subgraph(0).Prepare());
  const Delegate* applied = options_.delegates.emplace_back(std::move(delegate)).get();
  const auto prepare_again = [&] {
    for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) {
      subgraph->delegates_changed_ = true;
      if (!subgraph->is_inlined_away()) static_cast<void>(subgraph->PrepareStages(SIZE_MAX));
    }
  };
  prepare_again();
  const auto failure = std::ranges::find(delegate_failures_, applied, &DelegateFailure::delegate);
  if (failure == delegate_failures_.end()) return Ok();
  failure->is_dropped = true;
  const std::string message = failure->message;
  prepare_again();
  Status::message() = message;
  return Status(Code::kFailed);
}

void Interpreter::NoteFailure(const Delegate& delegate, const char* what, bool drop) {
  static_cast<void>(
      Status(Code::kFailed).At("delegate \"{}\" failed to {}", delegate.name(), what));
  auto failure = std::ranges::find(delegate_failures_, &delegate, &DelegateFailure::delegate);
  DelegateFailure& latest =
      failure == delegate_failures_.end() ? delegate_failures_.emplace_back() : *failure;
  latest = {&delegate, Status::message(), drop || latest.is_dropped};
  for (size_t i = 0; drop && i < subgraphs_.size(); ++i) subgraphs_[i]->delegates_changed_ = true;
}

Status Interpreter::Run(int subgraph, const RunOptions& options) {
  FLATRUN_TRY(CheckIdle());
  if (subgraph < 0 || subgraph >= subgraph_count()) {
    return Invalid("subgraph {} does not exist", subgraph);
  }
  if (paused_subgraph_ != kAbsent) AbandonRun();
  if (state_.is_lost()) {
    return Fail(
        Code::kStateLost,
        "an earlier run ended part-way through changing the model's state; reset the model");
  }
  state_.BeginRun();
  control_.Start(options.timeout_ms);
  return RunFrom(subgraph, {}, options.profiler);
}

Status Interpreter::Resume(int subgraph, Profiler* profiler) {
  FLATRUN_TRY(CheckIdle());
  if (subgraph == kAbsent || subgraph != paused_subgraph_) {
    return Invalid("subgraph {} has no paused run", subgraph);
  }
  const Subgraph& paused = *subgraphs_[subgraph];
  if (!paused.stages()[paused.cursor_.stage].IsCurrent()) {
    return Invalid("an input was resized while the run was paused");
  }
  return RunFrom(subgraph, paused.cursor_, profiler);
}

Status Interpreter::RunPausedOnPlainKernels() {
  if (paused_subgraph_ == kAbsent) return Invalid("no run is paused");
  Subgraph& paused = subgraph(paused_subgraph_);
  Stage& stage = paused.stages_[paused.cursor_.stage];
  if (!stage.IsCurrent()) return Invalid("an input was resized while the run was paused");
  return paused.Enter(
      [&] { return stage.RunOnPlainKernels(stage.steps()[paused.cursor_.step - 1].subset); });
}

Status Interpreter::RunFrom(int subgraph, Subgraph::Cursor from, Profiler* profiler) {
  paused_subgraph_ = kAbsent;
  Subgraph& entry = *subgraphs_[subgraph];
  for (int i = 0; i < entry.input_count(); ++i) {
    if (entry.input(i).bytes() == nullptr) return Invalid("input {} has no data", entry.input(i));
  }
  const Status status = entry.RunFrom(from, profiler);
  if (status.code() == Code::kPaused) {
    paused_subgraph_ = subgraph;
  } else if (!status.ok()) {
    AbandonRun();
  }
  return status;
}

void Interpreter::AbandonRun() {
  paused_subgraph_ = kAbsent;
  state_.AbandonRun(state_.has_overwritten_resources() && FindStateUse(*model_).is_streaming);
  for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) subgraph->Undo();
}

Status Interpreter::Reset() {
  FLATRUN_TRY(CheckIdle());
  paused_subgraph_ = kAbsent;
  state_.Reset();
  for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) FLATRUN_TRY(subgraph->Reset());
  return Ok();
}

MemoryUse Interpreter::memory() const {
  return {model_->kept_bytes(), model_->weights().bytes(), allocator_.used()};
}

}  // namespace flatrun
