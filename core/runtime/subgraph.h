#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/graph/graph.h"
#include "core/graph/weight_store.h"
#include "core/runtime/delegate.h"
#include "core/runtime/op_context.h"

namespace flatrun {

class Executor;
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
  bool may_run_in_place = false;
};

struct TensorState {
  Known known = Known::kInRun;
  int producer = kAbsent;
  int last_reader = kAbsent;        // Past the last node if the host may read it.
  bool may_be_overwritten = false;  // Once its last reader has begun.
  bool is_carried = false;          // An input that the interpreter feeds with an earlier output.
  bool was_folded = false;
};

// One graph of one interpreter, with its tensors and kernels. Its Executor runs it.
class Subgraph {
 public:
  struct Role {
    bool is_entry;     // The host runs it: it is the first subgraph, or a signature's.
    bool was_inlined;  // Some caller has taken a copy of its nodes.
  };

  Subgraph(Interpreter& interpreter, int index, Graph graph, Role role);
  ~Subgraph();
  // Each once, and in this order. One that cannot run has only tensors.
  Status InitTensors();
  Status InitNodes();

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
  Executor& executor() const { return *executor_; }
  uint64_t bookkeeping_bytes() const { return bookkeeping_bytes_; }

  bool is_entry() const { return role_.is_entry; }
  // Whether no input is listed twice, or is a variable, so that values can be lent to them.
  bool has_plain_inputs() const { return has_plain_inputs_; }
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
  bool is_running() const;
  // Fills the variable tensors with zeros.
  Status ResetVariables();
  // These call every kernel's. The first resets the variable tensors too.
  Status Reset();
  void Undo();

  // Gives a tensor that is Known::kAtLoad its data, for as long as the model lives.
  Status Materialize(int tensor);
  // The same, but only during `use`, so that weights that get packed are not kept twice.
  Status Peek(int tensor, FunctionRef<Status(const Tensor&)> use);
  // What the WeightStore knows such a tensor by.
  WeightStore::Source SourceOf(int tensor) const;
  Status MaterializeInputs(int node);
  Status MaterializeOutputs();

  // One node on its own kernel.
  Status PrepareNode(int index);
  Status RunNode(int index, std::byte* scratch);
  // Gives the node's outputs and scratch memory of their own first.
  Status RunOutsideArena(int index, Buffer& scratch);

 private:
  Status InitInputs();
  Status InitNode(int index);

  Interpreter& interpreter_;
  int index_;
  Graph graph_;
  Role role_;
  uint64_t bookkeeping_bytes_;
  std::vector<Tensor> tensors_;
  std::vector<TensorState> tensor_states_;
  std::vector<NodeState> nodes_;
  std::unique_ptr<Executor> executor_;
  bool has_folded_outputs_ = false;
  bool has_dynamic_tensors_ = false;
  bool has_plain_inputs_ = true;
};

}  // namespace flatrun
