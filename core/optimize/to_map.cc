// An elementwise node or a view -> a Map of one instruction, the one form that later rewrites read.
#include "core/optimize/rewrite.h"

namespace flatrun {
namespace {

// A Map computes in float32 or in int32. Other arithmetic on plain integers wraps, saturates or
// has more digits, and a Map could not tell it from the same arithmetic after a cast to float.
bool IsExactInMap(const Elementwise& elementwise, const TensorInfo& operand, Type output) {
  const bool is_scaled = kQuantizedTypes.Has(operand.type) && !operand.quantization.scales.empty();
  if (is_scaled || kFloatTypes.Has(operand.type) || output == Type::kInt32) return true;
  const Function function = elementwise.function;
  if (function == Function::kCopy) return !elementwise.clamps();
  return operand.type == Type::kBool &&
         (function == Function::kMinimum || function == Function::kMaximum);
}

}  // namespace

Rewrite ToMap(const Dataflow& flow, const Operation& operation) {
  const auto* view = operation.As<View>();
  const auto* elementwise = operation.As<Elementwise>();
  if (view == nullptr && (elementwise == nullptr || elementwise->function == Function::kOther)) {
    return Skip("it is neither elementwise nor a view");
  }
  const Dataflow::Value& output = flow.value(operation.outputs[0]);
  Map map = {.count = output.count()};
  Map::Instruction& instruction = map.instructions.emplace_back();
  std::vector<int> inputs;
  if (view != nullptr) {
    instruction = {{Function::kMove}, {~0}};
    map.operands = {*view};
    return Replace(flow, operation, std::move(map), {operation.inputs[0]}, operation.node);
  }

  if (!IsExactInMap(*elementwise, *flow.value(operation.inputs.back()).info, output.info->type)) {
    return Skip("it computes in another kind of integer");
  }
  instruction = {*elementwise};
  map.is_int32 = output.info->type == Type::kInt32;
  for (size_t i = 0; i < operation.inputs.size(); ++i) {
    const int input = operation.inputs[i];
    if (i == 0 || input != inputs.back()) {
      inputs.push_back(input);
      map.operands.push_back(View::Broadcasting(flow.value(input).shape, output.shape));
    }
    instruction.arguments[i] = static_cast<Map::Id>(~(inputs.size() - 1));
  }
  if (instruction.function == Function::kCopy && !instruction.clamps() &&
      flow.StoreAlike(inputs[0], operation.outputs[0])) {
    instruction.function = Function::kMove;
  }
  return Replace(flow, operation, std::move(map), std::move(inputs), operation.node);
}

}  // namespace flatrun
