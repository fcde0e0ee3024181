#include "core/runtime/signature_check.h"

#include <algorithm>

namespace flatrun {
namespace {

int OperandCount(const Signature& signature) {
  return static_cast<int>(std::ranges::find(signature.inputs, nullptr, &Operand::name) -
                          signature.inputs.begin());
}

}  // namespace

const Operand& OperandAt(const Signature& signature, int i) {
  return signature.inputs[std::min(i, OperandCount(signature) - 1)];
}

Status CheckSignature(const Signature& signature, const OpContext& op) {
  const int operands = OperandCount(signature);
  const bool repeats = operands > 0 && (signature.inputs[operands - 1].roles & kRepeated) != 0;
  if (op.input_count() > operands && !repeats) {
    return Invalid("it has {} inputs, but takes at most {}", op.input_count(), operands);
  }
  if (signature.outputs != Signature::kAnyCount && op.output_count() != signature.outputs) {
    return Invalid("it has {} outputs, not {}", op.output_count(), signature.outputs);
  }
  for (int i = 0; i < std::max(operands, op.input_count()); ++i) {
    const Operand& operand = OperandAt(signature, i);
    const Tensor* input = op.optional_input(i);
    if (input == nullptr) {
      if ((operand.roles & kOptional) == 0) return Invalid("its {} is missing", operand.name);
    } else if (!operand.types.Has(input->type())) {
      return Unsupported("{} \"{}\" is {}, not one of {}", operand.name, input->info().name,
                         input->type(), operand.types);
    }
  }
  return Ok();
}

}  // namespace flatrun
