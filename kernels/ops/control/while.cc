// while (condition(values)) values = body(values). Between turns the values are the node's outputs.

#include "core/graph/options.h"
#include "core/runtime/subgraph.h"
#include "kernels/ops/control/call.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

struct Loop {
  int condition, body;
};

template <typename Table>
Loop ReadLoop(const OpContext& op) {
  const auto& options = op.options<Table>();
  return {options.cond_subgraph_index(), options.body_subgraph_index()};
}

bool IsRead(const Subgraph& callee, int input) {
  return callee.tensor_state(callee.graph().inputs[input]).last_reader != kAbsent;
}

bool HasSideEffects(const Subgraph& callee) {
  for (int i = 0; i < std::ssize(callee.graph().nodes); ++i) {
    if (callee.node(i).is_stateful) return true;
  }
  return false;
}

struct While {
  static constexpr Signature kSignature = {{kArguments}, Signature::kAnyCount, kCallTraits};
  Loop (*read_loop)(const OpContext& op);

  static Status Prepare(OpContext& op) {
    if (op.input_count() == op.output_count()) return Ok();
    return Invalid("it has {} inputs but {} outputs", op.input_count(), op.output_count());
  }

  Status Run(OpContext& op) const {
    const int count = op.input_count();
    const Loop loop = read_loop(op);
    FLATRUN_TRY_ASSIGN(Subgraph* const condition, CalleeOf(op, loop.condition, 0, 1));
    FLATRUN_TRY_ASSIGN(Subgraph* const body, CalleeOf(op, loop.body, 0, count));
    // A value that the body passes on, such as the whole input sequence, is copied to it only once,
    // unless the condition might call the body too.
    const bool body_keeps_inputs = !HasSideEffects(*condition);
    const auto is_passed_on = [&](int i) { return &body->output(i) == &body->input(i); };

    for (int i = 0; i < count; ++i) FLATRUN_TRY(op.output(i).CopyFrom(op.input(i)));
    for (bool is_first = true;; is_first = false) {
      for (int i = 0; i < count; ++i) {
        if (IsRead(*condition, i)) FLATRUN_TRY(condition->input(i).CopyFrom(op.output(i)));
      }
      FLATRUN_TRY(condition->Run());
      FLATRUN_TRY_ASSIGN(const bool goes_on, ReadCondition(condition->output(0)));
      if (!goes_on) return Ok();
      for (int i = 0; i < count; ++i) {
        if (!is_first && body_keeps_inputs && is_passed_on(i)) continue;
        FLATRUN_TRY(body->input(i).CopyFrom(op.output(i)));
      }
      FLATRUN_TRY(body->Run());
      for (int i = 0; i < count; ++i) {
        if (!is_passed_on(i)) FLATRUN_TRY(op.output(i).CopyFrom(body->output(i)));
      }
    }
  }
};

}  // namespace

FLATRUN_OP(WHILE, While{ReadLoop<schema::WhileOptions>});
FLATRUN_OP(STABLEHLO_WHILE, While{ReadLoop<schema::StablehloWhileOptions>});

}  // namespace flatrun
