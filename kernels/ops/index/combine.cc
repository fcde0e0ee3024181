#include "kernels/ops/index/combine.h"

#include <algorithm>

#include "core/graph/options.h"
#include "core/runtime/subgraph.h"

namespace flatrun {
namespace {

// Computes in `Wide`. A NaN wins a minimum or a maximum.
template <typename T, typename Wide>
void CombineRow(Combiner combiner, const std::byte* source, std::byte* target,
                const Walk::Axis& row) {
  const T* in = reinterpret_cast<const T*>(source);
  T* out = reinterpret_cast<T*>(target);
  for (int i = 0; i < row.extent; ++i) {
    T& element = out[i * row.steps[1]];
    const auto old = static_cast<Wide>(element);
    auto value = static_cast<Wide>(in[i * row.steps[0]]);
    if (combiner == Combiner::kAdd) {
      value += old;
    } else if (combiner == Combiner::kMultiply) {
      value *= old;
    } else if (combiner != Combiner::kReplace && !__builtin_isnan(static_cast<float>(value))) {
      value = combiner == Combiner::kMinimum ? std::min(old, value) : std::max(old, value);
    }
    element = static_cast<T>(value);
  }
}

auto RowCombinerOf(Type type) {
  switch (type) {
    case Type::kFloat32:
      return CombineRow<float, float>;
    case Type::kFloat64:
      return CombineRow<double, double>;
    case Type::kFloat16:
      return CombineRow<Float16, float>;
    case Type::kBFloat16:
      return CombineRow<BFloat16, float>;
    case Type::kInt8:
      return CombineRow<int8_t, int32_t>;
    case Type::kInt16:
      return CombineRow<int16_t, int32_t>;
    case Type::kUInt16:
      return CombineRow<uint16_t, uint32_t>;
    case Type::kInt32:
      return CombineRow<int32_t, int32_t>;
    case Type::kUInt32:
      return CombineRow<uint32_t, uint32_t>;
    case Type::kInt64:
      return CombineRow<int64_t, int64_t>;
    case Type::kUInt64:
      return CombineRow<uint64_t, uint64_t>;
    default:
      return CombineRow<uint8_t, uint32_t>;
  }
}

Result<Combiner> CombinerOf(const Node& node, bool on_bools) {
  const bool is_plain = node.options.As<schema::AddOptions>().fused_activation_function() == 0 &&
                        node.options.As<schema::MulOptions>().fused_activation_function() == 0;
  switch (is_plain ? node.op : kAbsent) {
    case schema::BuiltinOperator_ADD:
    case schema::BuiltinOperator_STABLEHLO_ADD:
      return Combiner::kAdd;
    case schema::BuiltinOperator_MUL:
    case schema::BuiltinOperator_STABLEHLO_MULTIPLY:
      return Combiner::kMultiply;
    case schema::BuiltinOperator_MINIMUM:
    case schema::BuiltinOperator_STABLEHLO_MINIMUM:
      return Combiner::kMinimum;
    case schema::BuiltinOperator_MAXIMUM:
    case schema::BuiltinOperator_STABLEHLO_MAXIMUM:
      return Combiner::kMaximum;
    case schema::BuiltinOperator_LOGICAL_AND:
    case schema::BuiltinOperator_STABLEHLO_AND:
      if (on_bools) return Combiner::kMinimum;
      break;
    case schema::BuiltinOperator_LOGICAL_OR:
    case schema::BuiltinOperator_STABLEHLO_OR:
      if (on_bools) return Combiner::kMaximum;
      break;
    default:
      break;
  }
  return Unsupported("its body is {}, not a plain sum, product, minimum, maximum, and or or", node);
}

}  // namespace

void Combine(Combiner combiner, const Tensor& source, Tensor& target, const Walk& walk, int from,
             int to) {
  if (target.type() == Type::kBool && combiner == Combiner::kAdd) combiner = Combiner::kMaximum;
  const auto combine_row = RowCombinerOf(target.type());
  const size_t size = target.element_size();
  walk.ForEachRow([&](const Walk::Offsets& at) {
    combine_row(combiner, source.bytes() + (from + at[0]) * size,
                target.bytes() + (to + at[1]) * size, walk.row());
  });
}

Result<Combiner> CombinerOf(const OpContext& op, int subgraph) {
  FLATRUN_TRY_ASSIGN(const Subgraph* callee, op.Callee(subgraph));
  const Graph& body = callee->graph();
  if (body.inputs.size() == 2 && body.outputs.size() == 1) {
    if (body.outputs[0] == body.inputs[1]) return Combiner::kReplace;
    if (body.nodes.size() == 1 && body.nodes[0].outputs == body.outputs &&
        std::ranges::is_permutation(body.nodes[0].inputs, body.inputs)) {
      return CombinerOf(body.nodes[0], op.output(0).type() == Type::kBool);
    }
  }
  return Unsupported("its body, subgraph {}, is not one operator on two values", subgraph);
}

}  // namespace flatrun
