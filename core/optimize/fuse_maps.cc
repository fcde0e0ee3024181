// f(view(g(x, y)), z) -> one Map of view(x), view(y) and z.
//
// A view is a Map too, so this one rewrite makes transposes cancel, sinks them through elementwise
// operators, and lets those read through them.
#include <algorithm>
#include <optional>

#include "core/optimize/rewrite.h"

namespace flatrun {
namespace {

using Id = Map::Id;

// Writes one Map from the parts of two.
class MapBuilder {
 public:
  Id AddOperand(int tensor, const View& view) {
    size_t i = 0;
    while (i < inputs.size() && (inputs[i] != tensor || map.operands[i] != view)) ++i;
    if (i == inputs.size()) {
      inputs.push_back(tensor);
      map.operands.push_back(view);
    }
    return static_cast<Id>(~i);
  }

  // Adds the instructions of a Map whose operands have these ids here, and gives its result's id.
  Id AddInstructions(const Map& source, const std::vector<Id>& operands) {
    std::vector<Id> results;
    for (Map::Instruction instruction : source.instructions) {
      for (int i = 0; i < ArityOf(instruction.function); ++i) {
        Id& argument = instruction.arguments[i];
        argument = argument < 0 ? operands[~argument] : results[argument];
      }
      results.push_back(Add(instruction, /*is_alone=*/source.instructions.size() == 1));
    }
    return results.back();
  }

  Map map;
  std::vector<int> inputs;

 private:
  // `is_alone`: no later instruction reads the one before this, which may therefore be changed.
  Id Add(const Map::Instruction& instruction, bool is_alone) {
    const auto [first, second, third] = instruction.arguments;
    const bool copies = instruction.function <= Function::kCopy;
    if (copies && !instruction.clamps()) return first;

    const auto last = static_cast<Id>(map.instructions.size() - 1);
    if (is_alone && last >= 0 && !map.instructions.back().clamps()) {
      Map::Instruction& before = map.instructions.back();
      // x * logistic(x) -> silu(x)
      const bool gates = instruction.function == Function::kMultiply &&
                         before.function == Function::kLogistic &&
                         std::minmax(first, second) == std::minmax(before.arguments[0], last);
      if (gates || (copies && first == last)) {
        if (gates) before.function = Function::kSilu;
        before.min = instruction.min;
        before.max = instruction.max;
        return last;
      }
    }
    map.instructions.push_back(instruction);
    return static_cast<Id>(last + 1);
  }
};

// Whether the inner Map's result can be skipped, or computed where it is read, at no extra cost.
bool IsWorthFusing(const Dataflow& flow, const Operation& operation, size_t operand,
                   const Operation& producer) {
  const Map &outer = *operation.As<Map>(), &inner = *producer.As<Map>();
  const int tensor = operation.inputs[operand];
  const bool is_read_once =
      flow.SoleReader(tensor) != nullptr && std::ranges::count(operation.inputs, tensor) == 1;
  if (inner.is_view()) {
    const View& view = inner.operands[0];
    // Otherwise the others who read it need it written out anyway.
    const bool is_free = view.is_contiguous() || view.repeats_elements();
    return flow.StoreAlike(producer.inputs[0], tensor) &&
           (outer.is_view() ? flow.StoreAlike(tensor, operation.outputs[0])
                            : is_free || is_read_once);
  }
  // A matrix product can read through a view, and then the inner Map can be an epilogue.
  const Operation* reader = flow.SoleReader(operation.outputs[0]);
  if (outer.is_view() && !outer.operands[0].is_contiguous() && reader != nullptr &&
      reader->As<MatMul>() != nullptr) {
    return false;
  }
  // A quantised result is rounded, which an expression does not do.
  const Type type = flow.value(tensor).info->type;
  const bool is_exact = inner.is_int32
                            ? outer.is_int32 || outer.is_view()
                            : !outer.is_int32 && (type == Type::kFloat32 || type == Type::kBool);
  return is_exact && is_read_once && !outer.operands[operand].repeats_elements();
}

std::optional<MapBuilder> Fuse(const Operation& operation, size_t operand,
                               const Operation& producer) {
  const Map &outer = *operation.As<Map>(), &inner = *producer.As<Map>();
  const View& through = outer.operands[operand];
  MapBuilder builder;
  std::vector<Id> ids;
  for (size_t i = 0; i < inner.operands.size(); ++i) {
    const std::optional<View> view = through.Through(inner.operands[i]);
    if (!view) return std::nullopt;
    // One strided read must not become several, or a longer one.
    const bool may_stride =
        through.is_contiguous() || (inner.is_view() && outer.count <= inner.count);
    if (!view->has_runs() && !may_stride) return std::nullopt;
    ids.push_back(builder.AddOperand(producer.inputs[i], *view));
  }
  const Id fused = builder.AddInstructions(inner, ids);

  ids.clear();
  for (size_t i = 0; i < outer.operands.size(); ++i) {
    ids.push_back(i == operand ? fused
                               : builder.AddOperand(operation.inputs[i], outer.operands[i]));
  }
  const Id result = builder.AddInstructions(outer, ids);

  Map& map = builder.map;
  if (result < 0) {
    const bool moves = outer.is_view() && inner.is_view();
    map.instructions = {{{moves ? Function::kMove : Function::kCopy}, {result}}};
  }
  map.count = outer.count;
  map.is_int32 = outer.is_view() ? inner.is_int32 : outer.is_int32;
  const bool fits = map.operands.size() <= Map::kMostOperands &&
                    map.instructions.size() <= Map::kMostInstructions;
  return fits ? std::optional(std::move(builder)) : std::nullopt;
}

}  // namespace

Rewrite FuseMaps(const Dataflow& flow, const Operation& operation) {
  const auto* outer = operation.As<Map>();
  if (outer == nullptr) return Skip("it is no Map");
  for (size_t i = 0; i < operation.inputs.size(); ++i) {
    const Operation* producer = flow.Producer(operation.inputs[i]);
    if (producer == nullptr || producer->As<Map>() == nullptr ||
        !IsWorthFusing(flow, operation, i, *producer)) {
      continue;
    }
    if (std::optional<MapBuilder> fused = Fuse(operation, i, *producer)) {
      const bool only_moves = outer->is_view() && outer->operands[0].is_contiguous();
      return Replace(flow, operation, std::move(fused->map), std::move(fused->inputs),
                     only_moves ? producer->node : operation.node);
    }
  }
  return Skip("no Map before it fuses with it");
}

Rewrite ComposeViews(const Dataflow& flow, const Operation& operation) {
  const auto is_view = [](const Operation* it) {
    return it != nullptr && it->As<Map>() != nullptr && it->As<Map>()->is_view();
  };
  return is_view(&operation) && is_view(flow.Producer(operation.inputs[0]))
             ? FuseMaps(flow, operation)
             : Skip("it is no view of a view");
}

}  // namespace flatrun
