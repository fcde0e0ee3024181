// while (condition(values)) values = body(values). Between turns the values are the node's outputs.

#include "core/graph/options.h"
#include "core/runtime/carry.h"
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

Status RunBody(Subgraph& body, std::span<const Carried> values) {
  for (int i = 0; i < std::ssize(values); ++i) {
    if (values[i].input == nullptr) FLATRUN_TRY(body.input(i).CopyFrom(*values[i].value));
  }
  FLATRUN_TRY(LendToInputs(values));
  const Status status = body.Run();
  if (status.ok()) return TakeFromOutputs(values);
  TakeBack(values);
  return status;
}

struct While {
  static constexpr Signature kSignature = {{kArguments}, Signature::kAnyCount, kCallTraits};
  Loop (*read_loop)(const OpContext& op);

  static Status Prepare(OpContext& op) {
    op.RequestScratch(uint64_t{sizeof(Carried)} * op.input_count());
    if (op.input_count() == op.output_count()) return Ok();
    return Invalid("it has {} inputs but {} outputs", op.input_count(), op.output_count());
  }

  Status Run(OpContext& op) const {
    const int count = op.input_count();
    const Loop loop = read_loop(op);
    FLATRUN_TRY_ASSIGN(Subgraph* const condition, CalleeOf(op, loop.condition, 0, 1));
    FLATRUN_TRY_ASSIGN(Subgraph* const body, CalleeOf(op, loop.body, 0, count));
    // The host's own inputs keep their buffers.
    const bool lends = body->has_plain_inputs() && !body->is_entry();
    const std::span values(op.scratch<Carried>(), count);
    for (int i = 0; i < count; ++i) {
      FLATRUN_TRY(op.output(i).CopyFrom(op.input(i)));
      values[i] = {&op.output(i), lends ? &body->input(i) : nullptr, &body->output(i)};
    }
    while (true) {
      for (int i = 0; i < count; ++i) {
        if (IsRead(*condition, i)) FLATRUN_TRY(condition->input(i).CopyFrom(op.output(i)));
      }
      FLATRUN_TRY(condition->Run());
      FLATRUN_TRY_ASSIGN(const bool goes_on, ReadCondition(condition->output(0)));
      if (!goes_on) return Ok();
      FLATRUN_TRY(RunBody(*body, values));
    }
  }
};

}  // namespace

FLATRUN_OP(WHILE, While{ReadLoop<schema::WhileOptions>});
FLATRUN_OP(STABLEHLO_WHILE, While{ReadLoop<schema::StablehloWhileOptions>});

}  // namespace flatrun
