// The WebGPU backend's way into the interpreter. js/webgpu/bridge.ts is the other side.
#include "wasm/gpu.h"

#include <algorithm>
#include <forward_list>
#include <string>

#include "binding/boundary.h"
#include "binding/model.h"
#include "core/plan/optimize_subset.h"
#include "core/runtime/executor.h"
#include "core/runtime/interpreter.h"
#include "schema/codes_generated.h"
#include "wasm/gpu_operation.h"

namespace flatrun::wasm {

enum class Request : uint8_t { kDecline, kDeclineSubset, kCompile, kRun, kFree, kRelease, kBytes };

// Nonzero means no, and then the argument is the reason.
FLATRUN_IMPORT(gpu_call)
int AskBackend(int backend, Request request, const void* subject, size_t detail = 0);

namespace {

// The backend's answer when it cannot lower an operation.
constexpr int kCannotLower = 2;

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
  bool allow_cached_kernels() const override { return true; }
  bool optimizes() const override { return true; }

  const char* Decline(Subgraph& subgraph, int node) override {
    if (!subgraph.is_entry()) return "control flow runs on the CPU";
    if (subgraph.node(node).is_stateful) return "it has state";
    return ReasonFor(Ask(Request::kDecline, {.subgraph = &subgraph, .nodes = {node}}, nullptr));
  }

  // The backend keeps what it makes of the subset, for Compile.
  const char* DeclineSubset(const Subset& subset) override {
    const Result<Dataflow> flow = OptimizeSubset(subset);
    int answer =
        flow.status.ok() ? Ask(Request::kDeclineSubset, subset, &flow.value) : kCannotLower;
    // An internal operator may be past a limit, which none of the nodes that it stands for is.
    if (answer == kCannotLower) answer = Ask(Request::kDeclineSubset, subset, nullptr);
    return ReasonFor(answer);
  }

  Result<std::unique_ptr<DelegateKernel>> Compile(const Subset& subset) override {
    std::unique_ptr<DelegateKernel> kernel(new GpuKernel(backend_, *subset.subgraph));
    if (AskBackend(backend_, Request::kCompile, kernel.get(), subset.nodes[0]) == 0) return kernel;
    return Fail(Code::kFailed, "{}", {Argument()});
  }

 private:
  int Ask(Request request, const Subset& subset, const Dataflow* flow) const {
    Reply out;
    WriteSubset(out, subset, flow);
    return AskBackend(backend_, request, out.words(), subset.nodes[0]);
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

// About how many multiplications the layers of a model take, at the shapes that it declares. Those
// by integer weights count half, since the CPU does them twice as fast.
FLATRUN_EXPORT(gpu_model_work) double ModelWork(const ModelHandle* handle) {
  double work = 0;
  for (const Graph& graph : handle->model->graphs) {
    for (const Node& node : graph.nodes) {
      if (node.inputs.size() < 2 || node.inputs[1] == kAbsent || node.outputs.empty()) continue;
      const TensorInfo& filter = graph.tensors[node.inputs[1]];
      const Dims weights = filter.shape.dims();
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
      work += (filter.type == Type::kFloat32 ? 1 : 0.5) * Count(output.first(output.size() - 1)) *
              Count(is_batched ? weights.last(2) : weights);
    }
  }
  return work;
}

// Shows the backend the bytes of a constant, which may be folded for just that long.
FLATRUN_EXPORT(gpu_peek) Status Peek(int backend, Subgraph* subgraph, int index) {
  return subgraph->Peek(index, [backend](const Tensor& tensor) {
    AskBackend(backend, Request::kBytes, tensor.bytes(), tensor.byte_size());
    return Ok();
  });
}

FLATRUN_EXPORT(gpu_pause_once_prepared)
void PauseOncePrepared(Interpreter* interpreter, int index) {
  interpreter->subgraph(index).executor().PauseOncePrepared();
}

// In a paused run: 0 if no step reads a tensor, the kernel if one step of the GPU alone does, and
// else -1.
FLATRUN_EXPORT(gpu_reader) intptr_t ReaderOf(Interpreter* interpreter, int index, int tensor) {
  const Subgraph& subgraph = interpreter->subgraph(index);
  intptr_t reader = subgraph.has_dynamic_tensors() ? -1 : 0;
  subgraph.executor().ForEachPlan([&](const Stage&, const Plan& plan) {
    for (const Step& step : plan.steps) {
      if (!std::ranges::binary_search(step.subset.inputs, tensor)) continue;
      const bool is_sole =
          reader == 0 && step.delegate == interpreter->options().delegates[0].get();
      reader = is_sole ? reinterpret_cast<intptr_t>(step.compiled.get()) : -1;
    }
  });
  return reader;
}

FLATRUN_EXPORT(gpu_poll) Status Poll(Interpreter* interpreter) {
  return interpreter->control().Poll();
}

FLATRUN_EXPORT(gpu_run_on_cpu) Status RunOnCpu(Interpreter* interpreter, int index) {
  return interpreter->subgraph(index).executor().RunFallback();
}

FLATRUN_EXPORT(gpu_drop) void Drop(Interpreter* interpreter) {
  interpreter->DropDelegate(*interpreter->options().delegates[0]);
}

}  // namespace flatrun::wasm
