#pragma once

#include "core/runtime/op_context.h"

namespace flatrun {

// The operand that describes input i of a node that has passed CheckSignature.
const Operand& OperandAt(const Signature& signature, int i);

// Checks the number of a node's inputs and outputs, and the inputs' types.
Status CheckSignature(const Signature& signature, const OpContext& op);

}  // namespace flatrun
