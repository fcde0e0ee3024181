#include "core/runtime/interpreter.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/headroom.h"
#include "core/graph/calls.h"
#include "core/graph/graph_size.h"
#include "core/graph/state_use.h"
#include "core/optimize/open_axes.h"
#include "core/plan/rewrites.h"
#include "core/runtime/executor.h"

namespace flatrun {
namespace {

// Zeros, which a quantised tensor holds as its zero point.
Status StartAsZeros(Tensor& value, const Shape& shape) {
  FLATRUN_TRY(value.SetShape(shape));
  FLATRUN_TRY(value.Clear());
  if (value.type() == Type::kUInt8) {
    std::memset(value.bytes(), value.quantization().zero_point(), value.byte_size());
  }
  return Ok();
}

Status StartIfEmpty(Tensor& carried) {
  if (carried.bytes() != nullptr) return Ok();
  return StartAsZeros(carried, carried.info().shape).At("the carried {}", carried);
}

// Cuts an axis short, or adds zeros at its end. A failure leaves the value as it was.
Status ResizeAxis(Tensor& value, int axis, int length, Allocator& allocator) {
  Shape shape = value.shape();
  shape.Set(axis, length);
  if (shape == value.shape()) return Ok();
  if (!kByteSizedTypes.Has(value.type())) return Unsupported("its type cannot be resized");
  Tensor resized(value.info(), allocator);
  FLATRUN_TRY(StartAsZeros(resized, shape));
  const size_t lines = Count(value.dims().first(axis));
  for (size_t line = 0; line < lines; ++line) {
    const size_t from = value.byte_size() / lines, to = resized.byte_size() / lines;
    std::memcpy(resized.bytes() + line * to, value.bytes() + line * from, std::min(from, to));
  }
  value = std::move(resized);
  return Ok();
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
  FLATRUN_TRY(InitCarried());
  if (options_.prepare_at_load) FLATRUN_TRY(UnlessTimeout(PrepareAtLoad()));
  control_.Start(-1);
  return faults_->CheckAnyEntry();
}

Status Interpreter::MakeSubgraphs() {
  Headroom headroom;
  // Room for one graph at a time, and for lists over all of them, which are far smaller.
  const uint64_t list_bytes = SizeOf(*model_).bookkeeping_bytes() / 8;
  const auto make_room = [&](const Graph& graph) {
    return headroom.Reserve(list_bytes + SizeOf(graph).bookkeeping_bytes());
  };
  FLATRUN_TRY(make_room(model_->graphs[0]));
  faults_.emplace(*model_, options_.resolver);
  FLATRUN_TRY(faults_->CheckAnyEntry());
  if (model_->missing_file) {
    return Invalid("its weights are in the file \"{}\", which was not supplied",
                   *model_->missing_file);
  }
  GraphSize size;
  std::vector<Graph> graphs;
  std::vector<bool> was_inlined(model_->graphs.size());
  for (const Graph& graph : model_->graphs) {
    const int index = static_cast<int>(graphs.size());
    FLATRUN_TRY(make_room(graph));
    FLATRUN_TRY_ASSIGN(RewrittenGraph made, options_.rewrite
                                                ? Rewritten(*model_, index, options_.resolver)
                                                : RewrittenGraph{graph});
    if (options_.open_axes != nullptr) ApplyOpenAxes(made.graph, index, *options_.open_axes);
    size.Add(made.graph);
    FLATRUN_TRY(size.CheckCap(*model_));
    for (const int callee : made.inlined) was_inlined[callee] = true;
    graphs.push_back(std::move(made.graph));
  }
  const std::vector<bool> is_entry = FindEntries(*model_);
  for (int i = 0; i < std::ssize(graphs); ++i) {
    FLATRUN_TRY(make_room(graphs[i]));
    subgraphs_.push_back(std::make_unique<Subgraph>(*this, i, std::move(graphs[i]),
                                                    Subgraph::Role{is_entry[i], was_inlined[i]}));
  }
  for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) {
    FLATRUN_TRY(make_room(subgraph->graph()));
    FLATRUN_TRY(subgraph->InitTensors());
    if (faults_->Spoils(subgraph->index())) continue;
    FLATRUN_TRY(faults_->Absorb(subgraph->index(), subgraph->InitNodes()));
  }
  return Ok();
}

Status Interpreter::InitCarried() {
  carried_.resize(subgraphs_.size());
  for (const CarriedEnds& ends : options_.carried) {
    Subgraph& graph = subgraph(ends.subgraph);
    Tensor* input = ends.input == kAbsent ? nullptr : &graph.tensor(ends.input);
    Tensor* output = ends.output == kAbsent ? nullptr : &graph.tensor(ends.output);
    if (input != nullptr && input->info().is_variable) {
      return Invalid("the variable {} cannot be carried", *input);
    }
    const TensorInfo& info = (input != nullptr ? input : output)->info();
    Tensor& value = carried_values_.try_emplace(ends.value, info, allocator_).first->second;
    carried_[ends.subgraph].push_back({&value, input, output});
  }
  return Ok();
}

Status Interpreter::PrepareAtLoad() {
  if (!options_.any_input_shape && !HasOpenShape(subgraph(0).graph())) {
    FLATRUN_TRY(faults_->Absorb(0, subgraph(0).executor().Prepare(1, Executor::Arena::kCheck)));
  }
  // The file's shapes are the best guess at the rest, and spare the first run the packing. Where
  // they are wrong, a run prepares again and reports what is really at fault.
  for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) {
    if (subgraph->is_inlined_away() || faults_->Spoils(subgraph->index())) continue;
    const Status status = subgraph->executor().Prepare(SIZE_MAX, Executor::Arena::kCheck);
    static_cast<void>(faults_->Absorb(subgraph->index(), status));
  }
  return Ok();
}

void Interpreter::StartPreparing() {
  if (control_.is_in_call()) return;
  // Preparing polls, and must not meet the deadline or the cancel flag of an earlier run.
  control_.Start(-1);
  if (paused_subgraph_ != kAbsent) AbandonRun();
}

Status Interpreter::CheckIdle() const {
  return control_.is_in_call() ? Invalid("the model is already running") : Ok();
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
    ++delegate_changes_;
    for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) {
      if (subgraph->is_inlined_away()) continue;
      const auto arena = subgraph->index() == 0 ? Executor::Arena::kTake : Executor::Arena::kCheck;
      static_cast<void>(subgraph->executor().Prepare(SIZE_MAX, arena));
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
  if (drop) ++delegate_changes_;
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
  FLATRUN_TRY(FeedInputs(subgraph));
  return FinishRun(subgraph, this->subgraph(subgraph).executor().Run(options.profiler));
}

Status Interpreter::FeedInputs(int subgraph) {
  for (const Carried& carried : carried_[subgraph]) FLATRUN_TRY(StartIfEmpty(*carried.value));
  FLATRUN_TRY(LendToInputs(carried_[subgraph]));
  lent_ = carried_[subgraph];
  Subgraph& entry = this->subgraph(subgraph);
  for (int i = 0; i < entry.input_count(); ++i) {
    if (entry.input(i).bytes() != nullptr) continue;
    const Status status = options_.allocate_inputs_lazily
                              ? entry.input(i).Clear()
                              : Invalid("input {} has no data", entry.input(i));
    if (!status.ok()) return FinishRun(subgraph, status);
  }
  return Ok();
}

Status Interpreter::Resume(int subgraph, Profiler* profiler) {
  FLATRUN_TRY(CheckIdle());
  if (subgraph == kAbsent || subgraph != paused_subgraph_) {
    return Invalid("subgraph {} has no paused run", subgraph);
  }
  return FinishRun(subgraph, this->subgraph(subgraph).executor().Resume(profiler));
}

Status Interpreter::FinishRun(int subgraph, Status status) {
  paused_subgraph_ = status.code() == Code::kPaused ? subgraph : kAbsent;
  if (status.ok() && !lent_.empty()) {
    for (const auto [value, input, output] : lent_) {
      if (output != nullptr && status.ok()) status = buffers_.MakeReadable(*output);
      if (output != nullptr) state_.WillOverwrite();
    }
    if (status.ok()) status = TakeFromOutputs(std::exchange(lent_, {}));
    // An input that the subgraph passes on is an output too, which the host has yet to read.
    for (const auto [value, input, output] : carried_[subgraph]) {
      if (!status.ok() || (output != nullptr && output != input)) continue;
      input->Borrow(value->bytes(), value->byte_size());
    }
  }
  if (!status.ok() && status.code() != Code::kPaused) AbandonRun();
  return status;
}

void Interpreter::AbandonRun() {
  paused_subgraph_ = kAbsent;
  TakeBack(std::exchange(lent_, {}));
  state_.AbandonRun(state_.has_overwritten_resources() && FindStateUse(*model_).is_streaming);
  for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) subgraph->Undo();
}

Status Interpreter::Reset() {
  FLATRUN_TRY(CheckIdle());
  if (paused_subgraph_ != kAbsent) AbandonRun();
  state_.Reset();
  for (auto& [number, value] : carried_values_) value.TakeBuffer();
  for (const std::unique_ptr<Subgraph>& subgraph : subgraphs_) FLATRUN_TRY(subgraph->Reset());
  return Ok();
}

Status Interpreter::ResizeCarried(int length) {
  FLATRUN_TRY(CheckIdle());
  if (paused_subgraph_ != kAbsent) AbandonRun();
  for (auto& [number, value] : carried_values_) {
    FLATRUN_TRY(StartIfEmpty(value));
    for (int axis = 0; axis < value.rank(); ++axis) {
      if ((value.info().dynamic_axes >> axis & 1) == 0) continue;
      FLATRUN_TRY(ResizeAxis(value, axis, length, allocator_).At("the carried {}", value));
    }
  }
  return Ok();
}

int Interpreter::threads() const {
  return options_.pool == nullptr ? 1 : std::clamp(options_.threads, 1, kMaxThreads);
}

MemoryUse Interpreter::memory() const {
  return {model_->kept_bytes(), model_->weights().bytes(), allocator_.used()};
}

}  // namespace flatrun
