#include "core/graph/intermediates.h"

#include "schema/codes_generated.h"

namespace flatrun {
namespace {

constexpr TypeSet kArrayTypes = {kIntegerTypes, kFloatTypes, kComplexTypes,
                                 kSubByteTypes, Type::kBool, Type::kString};

bool IsRounded(const TensorInfo& tensor) {
  return TypeSet{kFloatTypes, kComplexTypes}.Has(tensor.type) ||
         !tensor.quantization.scales.empty();
}

}  // namespace

std::vector<std::vector<int>> ExposeIntermediates(Graph& graph, bool isolate) {
  // By tensor: 1 if it is the same in every run; and the tensor that nodes read in its place.
  std::vector<int> is_fixed, read_as;
  for (const TensorInfo& tensor : graph.tensors) {
    read_as.push_back(static_cast<int>(is_fixed.size()));
    is_fixed.push_back(tensor.is_constant ? 1 : 0);
  }
  std::vector<std::vector<int>> results(graph.nodes.size());
  for (Node& node : graph.nodes) {
    bool reads_fixed = !node.inputs.empty() && !node.is_custom();
    for (int& input : node.inputs) {
      if (input == kAbsent) continue;
      reads_fixed &= is_fixed[input] != 0 || node.op == schema::BuiltinOperator_SHAPE;
      input = read_as[input];
    }
    for (const int output : node.outputs) {
      TensorInfo stand_in = graph.tensors[output];
      is_fixed[output] = reads_fixed && !stand_in.is_variable ? 1 : 0;
      if (is_fixed[output] != 0 || !kArrayTypes.Has(stand_in.type)) continue;
      results[node.id.node].push_back(output);
      graph.outputs.push_back(output);
      if (!isolate) continue;
      if (IsRounded(stand_in) && !stand_in.is_variable) {
        read_as[output] = static_cast<int>(graph.tensors.size());
      }
      // The shape that a file gives a result is only a hint.
      stand_in.unknown_rank = true;
      stand_in.is_variable = false;
      graph.inputs.push_back(graph.AddTensor(stand_in));
    }
  }
  return results;
}

}  // namespace flatrun
