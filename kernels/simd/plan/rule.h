#pragma once

#include "core/runtime/op_context.h"
#include "kernels/simd/micro/recode.h"

namespace flatrun::simd {

class Lowering;

// How the tuned path runs one kind of node. The node has passed its plain kernel's Prepare, and
// none of its tensors is empty or a variable.
struct Rule {
  // Null if it takes the node, and else why not.
  const char* (*decline)(const OpContext& op, const Subgraph& subgraph);
  // Adds the layers that compute the node's outputs.
  void (*lower)(const OpContext& op, Lowering& lowering);
  // The coding in which it reads a quantised input, so that the writer can store that. Null: reals.
  Coding (*reads)(const OpContext& op, const Tensor& input) = nullptr;
  // It only moves or picks numbers, so its input is best written as its output is wanted.
  bool keeps_coding = false;
};

// Null if the operator has none.
const Rule* RuleFor(const Node& node);

// Parts of `decline`.
bool IsConstant(const OpContext& op, const Subgraph& subgraph, int input);
// Declines unless the first `inputs` inputs and the output pass HasCoding.
const char* DeclineTypes(const OpContext& op, int inputs);
// Declines a schema::ActivationFunctionType that is no clamp.
const char* DeclineActivation(int function);

}  // namespace flatrun::simd
