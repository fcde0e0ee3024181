// Operators that run one subgraph, at most once.

#include "kernels/ops/control/call.h"

#include <memory>

#include "core/base/headroom.h"
#include "core/graph/options.h"
#include "core/runtime/state.h"
#include "core/runtime/subgraph.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/op.h"

namespace flatrun {

Result<Subgraph*> CalleeOf(const OpContext& op, int64_t index, int first_argument, int outputs) {
  FLATRUN_TRY_ASSIGN(Subgraph* const callee, op.Callee(index));
  const int arguments = op.input_count() - first_argument;
  if (callee->input_count() != arguments || callee->output_count() != outputs) {
    return Invalid("subgraph {} has {} inputs and {} outputs, not {} and {}", index,
                   callee->input_count(), callee->output_count(), arguments, outputs);
  }
  for (int i = first_argument; i < op.input_count(); ++i) {
    if (op.optional_input(i) == nullptr) return Invalid("its input {} is missing", i);
  }
  return callee;
}

Result<bool> ReadCondition(const Tensor& condition) {
  if (condition.type() != Type::kBool || condition.count() != 1) {
    return Invalid("the condition {} must be a single bool", condition);
  }
  return condition.IndexAt(0) != 0;
}

namespace {

Result<int64_t> CalledSubgraph(const OpContext& op) {
  return op.options<schema::CallOptions>().subgraph();
}

Result<int64_t> Decomposition(const OpContext& op) {
  return op.options<schema::StableHLOCompositeOptions>().decomposition_subgraph_index();
}

Result<int64_t> ThenOrElse(const OpContext& op) {
  const auto& options = op.options<schema::IfOptions>();
  FLATRUN_TRY_ASSIGN(const bool holds, ReadCondition(op.input(0)));
  return holds ? options.then_subgraph_index() : options.else_subgraph_index();
}

// An index out of range takes the last branch.
Result<int64_t> IndexedBranch(const OpContext& op) {
  const Dims branches =
      AsSpan(op.options<schema::StablehloCaseOptions>().branch_subgraph_indices());
  if (branches.empty()) return Invalid("it has no branches");
  FLATRUN_TRY_ASSIGN(const int index, ReadInteger(op.input(0)));
  return InRange(index, std::ssize(branches)) ? branches[index] : branches.back();
}

struct Call {
  Result<int64_t> (*choose)(const OpContext& op);
  Operand selector;  // The input before the arguments, if it has a name.

  int first_argument() const { return selector.name == nullptr ? 0 : 1; }

  Signature signature() const {
    Signature signature = {{selector}, Signature::kAnyCount, kCallTraits};
    signature.inputs[first_argument()] = kArguments;
    return signature;
  }

  static Status Prepare(OpContext&) { return Ok(); }

  Status Run(OpContext& op) const {
    FLATRUN_TRY_ASSIGN(const int64_t index, choose(op));
    FLATRUN_TRY_ASSIGN(Subgraph* const callee,
                       CalleeOf(op, index, first_argument(), op.output_count()));
    for (int i = 0; i < callee->input_count(); ++i) {
      FLATRUN_TRY(callee->input(i).CopyFrom(op.input(first_argument() + i)));
    }
    FLATRUN_TRY(callee->Run());
    for (int i = 0; i < op.output_count(); ++i)
      FLATRUN_TRY(op.output(i).CopyFrom(callee->output(i)));
    return Ok();
  }
};

// That an initialiser has run is a resource: signatures share it, and a reset forgets it.
struct CallOnce {
  static constexpr Signature kSignature = {{}, 0, kStateful};
  static constexpr char kHasRun = 0;
  int initializer, resource;

  Status Prepare(OpContext& op) {
    initializer = op.options<schema::CallOnceOptions>().init_subgraph_index();
    resource = op.state().ResourceId(Format("initializer {}", initializer));
    return CalleeOf(op, initializer, 0, 0).status;
  }

  Status Run(OpContext& op) const {
    if (op.state().Find(resource).value != nullptr) return Ok();
    FLATRUN_TRY_ASSIGN(Subgraph* const callee, op.Callee(initializer));
    FLATRUN_TRY(Headroom::Check());
    FLATRUN_TRY(callee->Run());
    op.state().Set(resource, std::make_shared<Object>(&kHasRun));
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(CALL, Call{CalledSubgraph});
FLATRUN_OP(STABLEHLO_COMPOSITE, Call{Decomposition});
FLATRUN_OP(IF, Call{ThenOrElse, {"condition", Type::kBool}});
FLATRUN_OP(STABLEHLO_CASE, Call{IndexedBranch, {"index", Type::kInt32}});
FLATRUN_OP(CALL_ONCE, CallOnce{});

}  // namespace flatrun
