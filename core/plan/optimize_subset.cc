#include "core/plan/optimize_subset.h"

#include "core/optimize/optimize.h"
#include "core/runtime/interpreter.h"

namespace flatrun {
namespace {

Status Declare(Dataflow& flow, Subgraph& subgraph, int index) {
  Dataflow::Value& value = flow.Declare(index);
  if (value.info != nullptr) return Ok();
  const Tensor& tensor = subgraph.tensor(index);
  value.info = &tensor.info();
  value.shape = tensor.shape();
  if (value.is_float32() && tensor.count() == 1 &&
      subgraph.tensor_state(index).known != Known::kInRun) {
    FLATRUN_TRY(subgraph.Materialize(index));
    value.scalar = *tensor.data<float>();
  }
  return Ok();
}

}  // namespace

Result<Dataflow> OptimizeSubset(const Subset& subset) {
  Subgraph& subgraph = *subset.subgraph;
  Dataflow flow;
  for (const int index : subset.nodes) {
    const Node& node = subgraph.graph().nodes[index];
    for (const std::vector<int>* ends : {&node.inputs, &node.outputs}) {
      for (const int tensor : *ends) {
        if (tensor != kAbsent) FLATRUN_TRY(Declare(flow, subgraph, tensor));
      }
    }
    flow.Add({node.op, index, node.inputs, node.outputs, subgraph.node(index).op.description()});
  }
  for (const int output : subset.outputs) flow.Declare(output).escapes = true;
  FLATRUN_TRY(Optimize(flow, [&] { return subgraph.interpreter().control().Poll(); }));
  return flow;
}

}  // namespace flatrun
