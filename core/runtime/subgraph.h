#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/graph/graph.h"
#include "core/runtime/delegate.h"
#include "core/runtime/op_context.h"
#include "core/runtime/stage.h"

namespace flatrun {

class Interpreter;

// When a value is known. A node's outputs are known when its inputs are, unless it is stateful.
enum class Known : uint8_t {
  kAtLoad,     // A constant, or folded from constants when someone first needs it.
  kInPrepare,  // It follows from shapes.
  kInRun,
};

struct NodeState {
  OpContext op;
  std::unique_ptr<Kernel> kernel;
  Known known = Known::kInRun;
  bool is_stateful = false;
  bool uses_variable_tensors = false;
  // Its output shapes depend on values, so it is prepared in each run and ends its stage.
  bool is_late = false;
  bool has_dynamic_outputs = false;
  const Delegate* delegate = nullptr;  // Who runs it, as of the latest Prepare.
  const char* declined = nullptr;      // Why the first delegate that was asked does not.
};

struct TensorState {
  Known known = Known::kInRun;
  int producer = kAbsent;
  int last_reader = kAbsent;  // Past the last node if the host may read it.
  int block = kAbsent;        // In the plan of the stage that writes it.
  bool was_folded = false;
};

// One graph of one interpreter, with its tensors, kernels and plan.
class Subgraph {
 public:
  Subgraph(Interpreter& interpreter, int index, Graph graph);

  Interpreter& interpreter() const { return interpreter_; }
  int index() const { return index_; }
  const Graph& graph() const { return graph_; }

  int input_count() const { return static_cast<int>(graph_.inputs.size()); }
  int output_count() const { return static_cast<int>(graph_.outputs.size()); }
  // An input has a buffer of its own: Resize it, or CopyFrom another, and the next run follows.
  Tensor& input(int i) { return tensors_[graph_.inputs[i]]; }
  // Valid until the next run.
  const Tensor& output(int i) const { return tensors_[graph_.outputs[i]]; }
  Tensor& tensor(int index) { return tensors_[index]; }
  const TensorState& tensor_state(int index) const { return tensor_states_[index]; }
  const NodeState& node(int index) const { return nodes_[index]; }
  const std::vector<Stage>& stages() const { return stages_; }

  // Whether the host runs it: the first subgraph, or a signature's.
  bool is_entry() const { return is_entry_; }
  // Whether its callers took copies of its nodes, and nothing has run it since.
  bool is_inlined_away() const;
  // Whether some node's output shapes depend on data.
  bool has_dynamic_tensors() const { return has_dynamic_tensors_; }

  // Resize, for the host: a failure leaves the input's shape as it was.
  Status ResizeInput(int i, const Shape& shape);
  // Settles shapes and memory as far as the inputs' shapes decide them. Run does so too, if needed.
  Status Prepare();
  // For a control-flow kernel; the host calls Interpreter::Run.
  Status Run();
  bool is_running() const { return is_running_; }
  // Fills the variable tensors with zeros.
  Status ResetVariables();

  // Gives a tensor that is Known::kAtLoad its data, for as long as the model lives.
  Status Materialize(int tensor);
  // The same, but only during `use`, so that weights that get packed are not kept twice.
  Status Peek(int tensor, FunctionRef<Status(const Tensor&)> use);

 private:
  friend class Folder;
  friend class Interpreter;
  friend class Stage;
  friend class StepCutter;

  struct Cursor {
    size_t stage = 0;
    size_t step = 0;
  };

  Status InitTensors();
  Status InitNodes();
  Status InitNode(int index);
  Status MaterializeOutputs();
  Status PrepareNode(int index);
  Status RunNode(int index);
  // Gives a node's outputs and scratch memory of their own, and runs it.
  Status RunOutsideArena(int index, Buffer& scratch);
  // Fails if a delegate that cannot follow a resize has taken nodes.
  Status CheckResizable() const;
  void InvalidateFrom(size_t stage);
  Status PrepareStage(size_t index);
  // Past the first stage, the shapes of the last run or of the file stand in for the real ones.
  Status PrepareStages(size_t count);
  // Counts `work` as a call of this subgraph.
  Status Enter(FunctionRef<Status()> work);
  Status RunFrom(Cursor from, Profiler* profiler);
  Status RunStages(Profiler* profiler);
  Status Reset();
  void Undo();

  Interpreter& interpreter_;
  int index_;
  Graph graph_;
  uint64_t bookkeeping_bytes_;
  std::vector<Tensor> tensors_;
  std::vector<TensorState> tensor_states_;
  std::vector<NodeState> nodes_;
  std::vector<Stage> stages_;
  Cursor cursor_;
  bool is_entry_ = false;
  bool was_inlined_ = false;
  bool has_folded_outputs_ = false;
  bool has_dynamic_tensors_ = false;
  bool is_running_ = false;
  bool delegates_changed_ = false;
};

}  // namespace flatrun
