// Exports that create and run interpreters.
#include "binding/interpreter.h"

#include <utility>

#include "binding/boundary.h"
#include "binding/model.h"
#include "core/base/headroom.h"
#include "core/runtime/executor.h"
#include "core/runtime/placement.h"
#include "kernels/simd/delegate.h"

namespace flatrun {
namespace {

const uint32_t* ReplyWith(Result<std::unique_ptr<Interpreter>> created) {
  Reply out;
  out.Word(static_cast<uint32_t>(created.status.code()));
  out.Address(Hand(created.value.release()));
  return out.words();
}

// Room for a list of the interpreter's nodes.
Status ReserveForNodes(Headroom& headroom, const Interpreter& interpreter) {
  constexpr uint64_t kBytesPerNode = 64;
  uint64_t nodes = 0;
  for (int i = 0; i < interpreter.subgraph_count(); ++i) {
    nodes += 1 + interpreter.subgraph(i).graph().nodes.size() +
             interpreter.model().graphs[i].nodes.size();
  }
  return headroom.Reserve(nodes * kBytesPerNode);
}

// What the inputs and the arenas take once every subgraph has run, at the present shapes.
uint64_t PlannedBytes(const Interpreter& interpreter) {
  uint64_t bytes = 0;
  for (int i = 0; i < interpreter.subgraph_count(); ++i) {
    Subgraph& subgraph = interpreter.subgraph(i);
    if (subgraph.is_inlined_away()) continue;
    for (int j = 0; j < subgraph.input_count(); ++j) bytes += subgraph.input(j).byte_size();
    subgraph.executor().ForEachPlan(
        [&](const Stage&, const Plan& plan) { bytes += plan.arena_bytes; });
  }
  // Subgraphs that share a carried value are listed together, and it is held once.
  int counted = kAbsent;
  for (const CarriedEnds& ends : interpreter.options().carried) {
    if (ends.input == kAbsent || std::exchange(counted, ends.value) != ends.value) continue;
    bytes -= interpreter.subgraph(ends.subgraph).tensor(ends.input).byte_size();
  }
  return bytes;
}

}  // namespace

// The argument is an array of CarriedEnds.
FLATRUN_FUNCTION(interpreter_new, const uint32_t*, const ModelHandle* handle, bool tuned,
                 int threads, bool any_shape, [[maybe_unused]] int gpu) {
  // Enough for the copy of each one's four words, and for the value that it may stand for.
  constexpr uint64_t kBytesPerCarried = 64 + sizeof(Tensor);
  const std::span carried(reinterpret_cast<const CarriedEnds*>(Argument().data()),
                          Argument().size() / sizeof(CarriedEnds));
  Headroom headroom;
  if (!headroom.Reserve(carried.size() * kBytesPerCarried).ok()) return nullptr;
  InterpreterOptions options{.resolver = handle->resolver,
                             .pool = SharedPool(),
                             .threads = threads,
                             .carried = {carried.begin(), carried.end()},
                             .fold = tuned,
                             .rewrite = tuned,
                             .open_axes = tuned ? handle->open_axes : nullptr,
                             .any_input_shape = any_shape,
                             .allocate_inputs_lazily = true};
#ifdef __wasm__
  if (gpu != 0) options.delegates.push_back(wasm::MakeGpuDelegate(gpu));
#endif
  if (const Status target = CheckTarget(); tuned && !target.ok()) return ReplyWith(target);
  if (tuned) options.delegates.push_back(MakeSimdDelegate());
  return ReplyWith(Interpreter::Create(handle->model, std::move(options)));
}

FLATRUN_FUNCTION(interpreter_fork, const uint32_t*, const Interpreter* interpreter) {
  return ReplyWith(interpreter->Fork());
}

FLATRUN_FUNCTION(interpreter_free, void, Interpreter* interpreter) { Free(interpreter); }

FLATRUN_FUNCTION(interpreter_tensor, Tensor*, Interpreter* interpreter, int subgraph, int index) {
  return &interpreter->subgraph(subgraph).tensor(index);
}

FLATRUN_FUNCTION(interpreter_carried, Tensor*, Interpreter* interpreter, int value) {
  return &interpreter->carried(value);
}

FLATRUN_FUNCTION(interpreter_resize_carried, Status, Interpreter* interpreter, int length) {
  return interpreter->ResizeCarried(length);
}

FLATRUN_FUNCTION(interpreter_run, Status, Interpreter* interpreter, int subgraph, double timeout_ms,
                 bool resumes) {
  return resumes ? interpreter->Resume(subgraph) : interpreter->Run(subgraph, {timeout_ms});
}

FLATRUN_FUNCTION(interpreter_profile, const uint32_t*, Interpreter* interpreter, int subgraph,
                 bool resumes) {
  Headroom headroom;
  if (!ReserveForNodes(headroom, *interpreter).ok()) return nullptr;
  Profiler profiler;
  const Status status = resumes ? interpreter->Resume(subgraph, &profiler)
                                : interpreter->Run(subgraph, {.profiler = &profiler});
  Reply out;
  out.Word(static_cast<uint32_t>(status.code()));
  out.Word(profiler.laps().size());
  for (const Profiler::Lap& lap : profiler.laps()) {
    out.Word(lap.node.subgraph);
    out.Word(lap.node.node);
    out.Real(lap.ms);
  }
  return out.words();
}

// After a failed run: whether the model had accepted the shapes of its inputs.
FLATRUN_FUNCTION(interpreter_is_prepared, bool, const Interpreter* interpreter, int subgraph) {
  return interpreter->subgraph(subgraph).executor().IsPrepared();
}

FLATRUN_FUNCTION(interpreter_cancel_flag, void*, Interpreter* interpreter) {
  return &interpreter->control().cancel_flag();
}

FLATRUN_FUNCTION(interpreter_abandon_run, void, Interpreter* interpreter) {
  interpreter->AbandonRun();
}

FLATRUN_FUNCTION(interpreter_reset, Status, Interpreter* interpreter) {
  return interpreter->Reset();
}

FLATRUN_FUNCTION(interpreter_memory, const uint32_t*, const Interpreter* interpreter) {
  const MemoryUse use = interpreter->memory();
  Reply out;
  for (const size_t bytes : {use.file, use.packed, use.arena}) out.Size(bytes);
  out.Real(static_cast<double>(PlannedBytes(*interpreter)));
  return out.words();
}

FLATRUN_FUNCTION(interpreter_placement, const uint32_t*, const Interpreter* interpreter) {
  Headroom headroom;
  if (!ReserveForNodes(headroom, *interpreter).ok()) return nullptr;
  const std::vector<std::vector<Placement>> placements = PlacementOf(*interpreter);
  Reply out;
  out.Word(placements.size());
  for (size_t subgraph = 0; subgraph < placements.size(); ++subgraph) {
    out.Word(placements[subgraph].size());
    const Node* node = interpreter->model().graphs[subgraph].nodes.data();
    for (const Placement& placement : placements[subgraph]) {
      out.CopyText(node++->OpName());
      out.Word(placement.is_folded ? 1 : 0);
      out.Text(placement.delegate != nullptr ? placement.delegate->name() : "");
      out.Text(placement.reason != nullptr ? placement.reason : "");
    }
  }
  return out.words();
}

}  // namespace flatrun
