// Resource variables: tensors that outlive a run, and that all of a model's subgraphs share.

#include <algorithm>
#include <memory>
#include <string>

#include "core/graph/options.h"
#include "kernels/ops/common/held_tensor.h"
#include "kernels/ops/op.h"
#include "kernels/ops/resource/handle.h"

namespace flatrun {
namespace {

struct Variable : Object {
  static constexpr char kKind = 0;

  Variable(Type type, Allocator& allocator) : Object(&kKind), value(type, allocator) {}

  HeldTensor value;
};

Result<std::string> VariableKey(const OpContext& op) {
  const auto& options = op.options<schema::VarHandleOptions>();
  const std::string_view container = flatbuffers::GetStringView(options.container());
  const std::string_view name = flatbuffers::GetStringView(options.shared_name());
  if (container.size() + name.size() > kMaxVariableName) {
    return OverLimit("the variable's name is longer than {} bytes", kMaxVariableName);
  }
  return Format("variable {} ", container.size()).append(container).append(name);
}

// Before a value is updated in place, since it may have borrowed a constant's.
Status OwnBytes(Tensor& value) {
  const std::byte* before = value.bytes();
  if (const Status status = value.Allocate(); !status.ok()) {
    value.Borrow(before);
    return status;
  }
  if (value.bytes() != before) std::copy_n(before, value.byte_size(), value.bytes());
  return Ok();
}

// Any assignment may change the variable's shape.
struct ReadVariable {
  static constexpr Signature kSignature = {{kHandle}, 1, kStateful | kDynamicOutputs};

  static Status Prepare(OpContext&) { return Ok(); }

  static Status Run(OpContext& op) {
    FLATRUN_TRY_ASSIGN(Object* const resource, ResourceOf(op));
    Variable* variable = Object::Cast<Variable>(resource);
    if (variable == nullptr) return Invalid("{} names no variable that has a value", op.input(0));
    Tensor &value = variable->value, &output = op.output(0);
    if (!op.node().shares_variable) return output.CopyFrom(value);
    FLATRUN_TRY(output.SetShapeLike(value));
    if (!output.info().is_read_only) {
      FLATRUN_TRY(OwnBytes(value));
      op.state().WillOverwrite(IdOf(op));
    }
    output.Borrow(value.bytes());
    return Ok();
  }
};

struct AssignVariable {
  static constexpr Signature kSignature = {{kHandle, {"value", kAllTypes}}, 0, kStateful};

  static Status Prepare(OpContext&) { return Ok(); }

  static Status Run(OpContext& op) {
    const Tensor& value = op.input(1);
    FLATRUN_TRY_ASSIGN(Object* const resource, ResourceOf(op));
    Variable* variable = Object::Cast<Variable>(resource);
    if (variable != nullptr && variable->value.type() == value.type() &&
        variable->value.byte_size() >= value.byte_size()) {
      op.state().WillOverwrite(IdOf(op));
      return variable->value.CopyFrom(value);
    }
    // Built aside, so that the old value survives a lack of memory.
    auto replacement = std::make_shared<Variable>(value.type(), op.allocator());
    if (value.info().is_constant) {
      // Weights that CALL_ONCE assigns are not held twice, nor copied again after each reset.
      FLATRUN_TRY(replacement->value.SetShape(value.shape()));
      replacement->value.Borrow(value.bytes(), value.byte_size());
    } else {
      FLATRUN_TRY(replacement->value.CopyFrom(value));
    }
    op.state().Set(IdOf(op), std::move(replacement));
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(VAR_HANDLE, Handle{VariableKey});
FLATRUN_OP(READ_VARIABLE, ReadVariable{});
FLATRUN_OP(ASSIGN_VARIABLE, AssignVariable{});

}  // namespace flatrun
