// The WebGPU backend's way into the interpreter. js/webgpu/bridge.ts is the other side.
#include "wasm/gpu.h"

#include <forward_list>
#include <string>

#include "core/plan/optimize_subset.h"
#include "core/runtime/executor.h"
#include "core/runtime/interpreter.h"
#include "schema/codes_generated.h"
#include "wasm/boundary.h"
#include "wasm/gpu_operation.h"
#include "wasm/model.h"

namespace flatrun::wasm {

enum class Request : uint8_t { kDecline, kDeclineSubset, kCompile, kRun, kFree, kRelease, kBytes };

// Nonzero means no, and then the argument is the reason.
FLATRUN_IMPORT(gpu_call)
int AskBackend(int backend, Request request, const void* subject, size_t detail = 0);

namespace {

void WriteList(Reply& out, const std::vector<int>& list) { out.View(list.data(), list.size()); }

class GpuKernel final : public DelegateKernel {
 public:
  GpuKernel(int backend, const Subgraph& subgraph) : backend_(backend), subgraph_(subgraph) {}
  ~GpuKernel() override { AskBackend(backend_, Request::kFree, this); }

  Status Run(std::byte* /*scratch*/, Profiler* /*profiler*/) override {
    // A signature's subgraph may also be the body of an IF or a WHILE, where a run cannot pause.
    const Interpreter& interpreter = subgraph_.interpreter();
    for (int i = 0; i < interpreter.subgraph_count(); ++i) {
      if (i != subgraph_.index() && interpreter.subgraph(i).is_running()) {
        return Fail(Code::kFailed, "control flow runs on the CPU");
      }
    }
    AskBackend(backend_, Request::kRun, this);
    return Status(Code::kPaused);
  }

 private:
  int backend_;
  const Subgraph& subgraph_;
};

class GpuDelegate final : public Delegate {
 public:
  explicit GpuDelegate(int backend) : backend_(backend) {}
  ~GpuDelegate() override { AskBackend(backend_, Request::kRelease, this); }

  const char* name() const override { return "webgpu"; }
  bool allow_dynamic_tensors() const override { return true; }
  bool optimizes() const override { return true; }

  const char* Decline(Subgraph& subgraph, int node) override {
    if (!subgraph.is_entry()) return "control flow runs on the CPU";
    if (subgraph.node(node).is_stateful) return "it has state";
    return ReasonFor(AskBackend(backend_, Request::kDecline, &subgraph, node));
  }

  const char* DeclineSubset(const Subset& subset) override {
    // If this fails, so will Compile, which can say why.
    const Result<Dataflow> flow = OptimizeSubset(subset);
    if (!flow.status.ok()) return nullptr;
    return ReasonFor(Ask(Request::kDeclineSubset, subset, flow.value, nullptr));
  }

  Result<std::unique_ptr<DelegateKernel>> Compile(const Subset& subset) override {
    FLATRUN_TRY_ASSIGN(const Dataflow flow, OptimizeSubset(subset));
    std::unique_ptr<DelegateKernel> kernel(new GpuKernel(backend_, *subset.subgraph));
    if (Ask(Request::kCompile, subset, flow, kernel.get()) == 0) return kernel;
    return Fail(Code::kFailed, "{}", {Argument()});
  }

 private:
  int Ask(Request request, const Subset& subset, const Dataflow& flow, const void* kernel) const {
    Reply out;
    out.Address(kernel);
    WriteList(out, subset.nodes);
    WriteList(out, subset.outputs);
    for (int i = 0; i < flow.size(); ++i) {
      const Operation& operation = flow.operation(i);
      if (operation.is_removed) continue;
      out.Word(1);
      WriteOperation(out, subset.subgraph->graph(), operation);
    }
    out.Word(0);
    return AskBackend(backend_, request, subset.subgraph, reinterpret_cast<size_t>(out.words()));
  }

  const char* ReasonFor(int answer) {
    if (answer == 0) return nullptr;
    for (const std::string& reason : reasons_) {
      if (reason == Argument()) return reason.c_str();
    }
    return reasons_.emplace_front(Argument()).c_str();
  }

  int backend_;
  std::forward_list<std::string> reasons_;
};

}  // namespace

std::shared_ptr<Delegate> MakeGpuDelegate(int backend) {
  return std::shared_ptr<Delegate>(new GpuDelegate(backend));
}

// About how many multiplications the layers of a model take, at the shapes that it declares.
FLATRUN_EXPORT(gpu_model_work) double ModelWork(const ModelHandle* handle) {
  double work = 0;
  for (const Graph& graph : handle->model->graphs) {
    for (const Node& node : graph.nodes) {
      if (node.inputs.size() < 2 || node.inputs[1] == kAbsent || node.outputs.empty()) continue;
      const Dims weights = graph.tensors[node.inputs[1]].shape.dims();
      const Dims output = graph.tensors[node.outputs[0]].shape.dims();
      const bool is_batched = node.op == schema::BuiltinOperator_BATCH_MATMUL;
      if (weights.size() < 2 || output.empty() ||
          !(is_batched || node.op == schema::BuiltinOperator_CONV_2D ||
            node.op == schema::BuiltinOperator_DEPTHWISE_CONV_2D ||
            node.op == schema::BuiltinOperator_CONV_3D ||
            node.op == schema::BuiltinOperator_TRANSPOSE_CONV ||
            node.op == schema::BuiltinOperator_FULLY_CONNECTED)) {
        continue;
      }
      work += 1.0 * Count(output.first(output.size() - 1)) *
              Count(is_batched ? weights.last(2) : weights);
    }
  }
  return work;
}

FLATRUN_EXPORT(gpu_describe_node) const uint32_t* DescribeNode(Subgraph* subgraph, int index) {
  const Node& node = subgraph->graph().nodes[index];
  Reply out;
  const Description description = subgraph->node(index).op.description();
  WriteOperation(out, subgraph->graph(), {node.op, index, node.inputs, node.outputs, description});
  return out.words();
}

FLATRUN_EXPORT(gpu_describe_tensor) const uint32_t* DescribeTensor(Subgraph* subgraph, int index) {
  const Tensor& tensor = subgraph->tensor(index);
  const TensorState& state = subgraph->tensor_state(index);
  Reply out;
  out.Describe(subgraph->graph(), index);
  out.View(tensor.dims().data(), tensor.rank());
  out.Word(subgraph->index());
  out.Address(&tensor);
  out.Word(tensor.quantization().in_tensors() ? 1 : 0);
  out.Word(static_cast<uint32_t>(state.known));
  out.Word(state.producer);
  return out.words();
}

// Shows the backend the bytes of a constant, which may be folded for just that long.
FLATRUN_EXPORT(gpu_peek) Status Peek(int backend, Subgraph* subgraph, int index) {
  return subgraph->Peek(index, [backend](const Tensor& tensor) {
    AskBackend(backend, Request::kBytes, tensor.bytes(), tensor.byte_size());
    return Ok();
  });
}

// Whether a node on the CPU may read a tensor, in a run at the inputs' present shapes.
FLATRUN_EXPORT(gpu_cpu_reads)
bool CpuReads(Interpreter* interpreter, int index, int tensor, bool prepares) {
  Subgraph& subgraph = interpreter->subgraph(index);
  if (subgraph.has_dynamic_tensors() || (prepares && !subgraph.Prepare().ok())) return true;
  for (int i = 0; i < std::ssize(subgraph.graph().nodes); ++i) {
    const NodeState& node = subgraph.node(i);
    if (node.known != Known::kInRun ||
        subgraph.executor().placement(i).delegate == interpreter->options().delegates[0].get()) {
      continue;
    }
    for (const int input : node.op.node().inputs) {
      if (input == tensor) return true;
    }
  }
  return false;
}

FLATRUN_EXPORT(gpu_run_on_cpu) Status RunOnCpu(Interpreter* interpreter) {
  return interpreter->RunPausedOnPlainKernels();
}

FLATRUN_EXPORT(gpu_drop) void Drop(Interpreter* interpreter) {
  interpreter->DropDelegate(*interpreter->options().delegates[0]);
}

}  // namespace flatrun::wasm
