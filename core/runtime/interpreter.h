#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/graph/model.h"
#include "core/runtime/buffer_handles.h"
#include "core/runtime/carry.h"
#include "core/runtime/faults.h"
#include "core/runtime/op_resolver.h"
#include "core/runtime/run_control.h"
#include "core/runtime/state.h"
#include "core/runtime/subgraph.h"

namespace flatrun {

struct OpenAxes;

// The ends of one subgraph that stand for a value which the interpreter carries from run to run. It
// starts as zeros, is that input of each run, and is then replaced by that output.
struct CarriedEnds {
  int value;  // A number from 0 up, the same in every subgraph that shares the value.
  int subgraph;
  int input, output;  // Tensors. One of them may be kAbsent.
};

struct InterpreterOptions {
  OpResolver resolver;
  // Asked in turn for each node.
  std::vector<std::shared_ptr<Delegate>> delegates;
  // Delegates spread their work over this many of the pool's threads.
  std::shared_ptr<ThreadPool> pool;
  int threads = 1;
  std::vector<CarriedEnds> carried;

  // Whether what follows from constants or from shapes is computed once, and not in each run.
  bool fold = true;
  bool rewrite = true;
  // From TraceAxes (core/plan/trace_axes.h), for the same model. It needs `fold` and `rewrite`.
  std::shared_ptr<const OpenAxes> open_axes;
  // Without this, nothing is compiled or packed until a run.
  bool prepare_at_load = true;
  // Whether any input may be resized, so that the file's own shapes need not work.
  bool any_input_shape = false;
  // An input then has no data until the host resizes it, or a run makes it zeros.
  bool allocate_inputs_lazily = false;
  // A few bytes can ask for hours of folding, and nobody can stop a load. What is not folded and
  // prepared in this time, and a little more for each megabyte, is left to the runs.
  double load_ms = 5000;
  // Fills the arena with NaN, so that a test notices a read of what was never written.
  bool poison_arena = false;
};

struct RunOptions {
  double timeout_ms = -1;
  Profiler* profiler = nullptr;
};

struct MemoryUse {
  size_t file, packed, arena;
};

struct DelegateFailure {
  const Delegate* delegate;
  std::string message;
  // A delegate that could not compile is asked again when shapes change; a dropped one never is.
  bool is_dropped;
};

// A model with state of its own. It serves one thread at a time, but for RunControl::Cancel.
class Interpreter {
 public:
  static Result<std::unique_ptr<Interpreter>> Create(std::shared_ptr<const Model> model,
                                                     InterpreterOptions options);
  // The same weights and options, with state as just loaded.
  Result<std::unique_ptr<Interpreter>> Fork() const { return Create(model_, options_); }

  // Offers a delegate the nodes that the earlier ones leave, at the inputs' present shapes. If it
  // fails, it is dropped and the model runs as before.
  Status ApplyDelegate(std::shared_ptr<Delegate> delegate);
  // The latest failure of each delegate that has had one.
  const std::vector<DelegateFailure>& delegate_failures() const { return delegate_failures_; }

  // Records the thread's latest message as the delegate's failure to do `what`.
  void NoteFailure(const Delegate& delegate, const char* what, bool drop);
  // Counts the delegates that were applied or dropped. A plan from before one is out of date.
  uint64_t delegate_changes() const { return delegate_changes_; }

  // For the host, before it prepares a subgraph outside a run.
  void StartPreparing();
  // Runs a subgraph on what its inputs hold.
  Status Run(int subgraph, const RunOptions& options = {});
  // Goes on with a run that returned Code::kPaused. Running, preparing or resetting ends that run.
  Status Resume(int subgraph, Profiler* profiler = nullptr);
  // For a host that has lost what a delegate runs on. From the next run, it gets no nodes.
  void DropDelegate(const Delegate& delegate) { NoteFailure(delegate, "run", true); }
  // For a host that could not deliver the latest run's outputs. That run is treated like one that
  // failed: it is undone, or else later runs fail with Code::kStateLost until a reset.
  void AbandonRun();
  // As just loaded: variables, resources, random streams, CALL_ONCE.
  Status Reset();
  // Gives every dynamic axis of the carried values this length, with zeros at its end. After a
  // failure some may have it and others not, but none has lost its values. A reset undoes it.
  Status ResizeCarried(int length);
  // Between runs. It has no data until the first.
  Tensor& carried(int value) { return carried_values_.find(value)->second; }

  int subgraph_count() const { return static_cast<int>(subgraphs_.size()); }
  Subgraph& subgraph(int index) const { return *subgraphs_[index]; }
  const Model& model() const { return *model_; }
  const InterpreterOptions& options() const { return options_; }
  // How many a delegate may use.
  int threads() const;
  Allocator& allocator() { return allocator_; }
  RunControl& control() { return control_; }
  State& state() { return state_; }
  const Faults& faults() const { return *faults_; }
  BufferHandles& buffers() { return buffers_; }
  MemoryUse memory() const;

 private:
  Interpreter(std::shared_ptr<const Model> model, InterpreterOptions options);
  Status Init();
  Status MakeSubgraphs();
  Status InitCarried();
  Status PrepareAtLoad();
  Status CheckIdle() const;
  Status FeedInputs(int subgraph);
  // Takes the status of a run that has just returned.
  Status FinishRun(int subgraph, Status status);

  std::shared_ptr<const Model> model_;
  InterpreterOptions options_;
  Allocator allocator_;
  RunControl control_;
  std::vector<DelegateFailure> delegate_failures_;
  BufferHandles buffers_{*this};
  std::vector<std::unique_ptr<Subgraph>> subgraphs_;
  State state_;
  std::optional<Faults> faults_;
  std::map<int, Tensor> carried_values_;
  std::vector<std::vector<Carried>> carried_;  // By subgraph.
  std::span<const Carried> lent_;              // To the run that is under way.
  uint64_t delegate_changes_ = 0;
  int paused_subgraph_ = kAbsent;
};

}  // namespace flatrun
