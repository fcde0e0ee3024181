#pragma once

#include "core/runtime/op_context.h"
#include "kernels/simd/micro/recode.h"

namespace flatrun::simd {

class Lowering;

// How the tuned path runs one kind of operation. Its node has passed its plain kernel's Prepare,
// and none of its tensors is empty or a variable. For an internal operator, `op` is the node that
// does most of its work, and Lowering::operation() has the rest.
struct Rule {
  // Null if it takes a node of the file, and else why not.
  const char* (*decline)(const OpContext& op, const Subgraph& subgraph);
  // Adds the layers that compute the node's outputs.
  void (*lower)(const OpContext& op, Lowering& lowering);
  // The coding in which it reads a quantised input, so that the writer can store that. Null: reals.
  Coding (*reads)(const OpContext& op, const Tensor& input) = nullptr;
  // It only moves or picks numbers, so its input is best written as its output is wanted.
  bool keeps_coding = false;
};

// Null if there is none. The description is the node's own, or that of an internal operator.
const Rule* RuleFor(const Node& node, Description description);

// Parts of `decline`.
bool IsConstant(const OpContext& op, const Subgraph& subgraph, int input);
// Declines unless the first `inputs` inputs and the output pass HasCoding.
const char* DeclineTypes(const OpContext& op, int inputs);
// Declines a small tensor that has no coding. Those are shapes and indices, on their way between
// plain kernels, and taking their nodes would only cut the graph into more pieces.
const char* DeclineFewIntegers(const Tensor& tensor);

}  // namespace flatrun::simd
