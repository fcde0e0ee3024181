#include "core/plan/compile.h"

#include "core/base/headroom.h"
#include "core/plan/arena_layout.h"
#include "core/plan/steps.h"
#include "core/runtime/interpreter.h"

namespace flatrun {
namespace {

// Each costs a compilation, so after this many a delegate that refuses nodes loses the whole stage.
constexpr int kMostRetries = 8;

class Compiler {
 public:
  Compiler(Subgraph& subgraph, const Stage& stage, FunctionRef<Status(uint64_t)> find_room)
      : subgraph_(subgraph),
        interpreter_(subgraph.interpreter()),
        stage_(stage),
        find_room_(find_room),
        threads_(interpreter_.threads()) {}

  void FallBackFrom(const Step& step) {
    part_ = &step.subset;
    refusals_.of_stage.push_back(step.delegate);
  }

  Result<std::unique_ptr<Plan>> Run() {
    for (int retries = 0;; ++retries) {
      auto plan = std::make_unique<Plan>();
      const Step* culprit = nullptr;
      const Status status = Fill(*plan, culprit);
      if (status.ok()) return plan;
      if (culprit == nullptr || IsInterruption(status)) return status;
      // A delegate may report an interruption as a failure of its own.
      FLATRUN_TRY(interpreter_.control().Poll());

      if (!culprit->subset.refused.empty() && retries < kMostRetries) {
        for (const int node : culprit->subset.refused) {
          refusals_.of_nodes.insert(
              {node, {culprit->delegate, "it is past a limit of size or memory"}});
        }
      } else if (culprit->compiled != nullptr && threads_ > 1) {
        // One thread needs the least scratch memory, and gives the same bits.
        threads_ = 1;
      } else {
        interpreter_.NoteFailure(*culprit->delegate, "compile", false);
        refusals_.of_stage.push_back(culprit->delegate);
      }
    }
  }

 private:
  // After a failure, `culprit` is the delegate's step without which it might succeed, if any.
  Status Fill(Plan& plan, const Step*& culprit) {
    // The last attempt may have drawn on the headroom.
    FLATRUN_TRY(Headroom::Check());
    CutIntoSteps(subgraph_, stage_, part_, refusals_, plan);
    // A delegate may have declined nodes only because it was interrupted.
    FLATRUN_TRY(interpreter_.control().Poll());

    // First, so that no delegate packs weights in place which a plain kernel needs as they are.
    for (Step& step : plan.steps) {
      if (step.delegate != nullptr) continue;
      FLATRUN_TRY(subgraph_.MaterializeInputs(step.subset.nodes[0]));
      step.scratch_bytes = subgraph_.node(step.subset.nodes[0]).op.scratch_bytes();
    }
    if (stage_.late_node != kAbsent) FLATRUN_TRY(subgraph_.MaterializeInputs(stage_.late_node));

    const Step* hungriest = nullptr;
    for (Step& step : plan.steps) {
      if (step.delegate == nullptr) continue;
      culprit = &step;
      step.subset.threads = threads_;
      FLATRUN_TRY_ASSIGN(step.compiled, step.delegate->Compile(step.subset));
      if (step.compiled == nullptr) return Fail(Code::kFailed, "it returned no kernel");
      step.scratch_bytes = step.compiled->scratch_bytes();
      if (hungriest == nullptr || step.scratch_bytes > hungriest->scratch_bytes) hungriest = &step;
    }
    culprit = hungriest;
    if (part_ == nullptr) FLATRUN_TRY(LayOutArena(subgraph_, stage_, plan));
    return find_room_(plan.arena_bytes);
  }

  Subgraph& subgraph_;
  Interpreter& interpreter_;
  const Stage& stage_;
  FunctionRef<Status(uint64_t)> find_room_;
  int threads_;
  const Subset* part_ = nullptr;
  Refusals refusals_;
};

}  // namespace

Result<PlanKey> SettleShapes(Subgraph& subgraph, const Stage& stage) {
  PlanKey key;
  Buffer scratch;
  for (int node = stage.begin; node < stage.end; ++node) {
    const Known known = subgraph.node(node).known;
    if (known == Known::kAtLoad) continue;
    FLATRUN_TRY(subgraph.interpreter().control().Poll());
    FLATRUN_TRY(subgraph.PrepareNode(node));
    for (const int input : subgraph.graph().nodes[node].inputs) {
      if (input == kAbsent) continue;
      const TensorState& state = subgraph.tensor_state(input);
      if (state.known == Known::kInRun && state.producer < stage.begin) {
        key.entry_shapes.emplace_back(input, subgraph.tensor(input).shape());
      }
    }
    if (known == Known::kInPrepare) {
      FLATRUN_TRY(subgraph.MaterializeInputs(node));
      FLATRUN_TRY(subgraph.RunOutsideArena(node, scratch));
    }
  }
  return key;
}

Result<std::unique_ptr<Plan>> Compile(Subgraph& subgraph, const Stage& stage,
                                      FunctionRef<Status(uint64_t)> find_room) {
  return Compiler(subgraph, stage, find_room).Run();
}

Result<std::unique_ptr<Plan>> CompileFallback(Subgraph& subgraph, const Stage& stage,
                                              const Step& step) {
  const auto needs_no_room = [](uint64_t) { return Ok(); };
  Compiler compiler(subgraph, stage, needs_no_room);
  compiler.FallBackFrom(step);
  return compiler.Run();
}

}  // namespace flatrun
