#include "kernels/ops/index/combine.h"

#include <algorithm>
#include <cstring>

#include "core/graph/options.h"
#include "core/runtime/subgraph.h"
#include "kernels/ops/common/held_tensor.h"

namespace flatrun {
namespace {

BinaryLoop LoopFor(const Combiner& combiner, Domain domain, Type type) {
  if (type == Type::kUInt64 && &combiner == &kMaximum) return KeepGreaterUnsigned;
  if (type == Type::kUInt64 && &combiner == &kMinimum) return KeepLesserUnsigned;
  return combiner.loops.For(domain);
}

Result<const Combiner*> CombinerOf(const Node& node, bool on_bools) {
  const bool is_plain = node.options.As<schema::AddOptions>().fused_activation_function() == 0 &&
                        node.options.As<schema::MulOptions>().fused_activation_function() == 0;
  switch (is_plain ? node.op : kAbsent) {
    case schema::BuiltinOperator_ADD:
    case schema::BuiltinOperator_STABLEHLO_ADD:
      return &kSum;
    case schema::BuiltinOperator_MUL:
    case schema::BuiltinOperator_STABLEHLO_MULTIPLY:
      return &kProduct;
    case schema::BuiltinOperator_MINIMUM:
    case schema::BuiltinOperator_STABLEHLO_MINIMUM:
      return &kMinimum;
    case schema::BuiltinOperator_MAXIMUM:
    case schema::BuiltinOperator_STABLEHLO_MAXIMUM:
      return &kMaximum;
    case schema::BuiltinOperator_LOGICAL_AND:
    case schema::BuiltinOperator_STABLEHLO_AND:
      if (on_bools) return &kMinimum;
      break;
    case schema::BuiltinOperator_LOGICAL_OR:
    case schema::BuiltinOperator_STABLEHLO_OR:
      if (on_bools) return &kMaximum;
      break;
    default:
      break;
  }
  return Unsupported("its body, {}, is no plain sum, product, minimum or maximum", node);
}

}  // namespace

void Combine(const Combiner* combiner, const Tensor& source, int from, Tensor& target, int to,
             int count) {
  if (combiner == nullptr) {
    const size_t size = target.element_size();
    std::memcpy(target.bytes() + to * size, source.bytes() + from * size, count * size);
    return;
  }
  const Domain domain = kFloatTypes.Has(target.type()) ? DomainOf(target) : Domain::kInteger;
  const BinaryLoop combine = LoopFor(*combiner, domain, target.type());
  Block held, arriving;
  for (int done = 0, length = 0; done < count; done += length) {
    length = std::min(kBlockSize, count - done);
    Widen(domain, target, to + done, length, held.data());
    Widen(domain, source, from + done, length, arriving.data());
    combine(held.data(), arriving.data(), length);
    Narrow(domain, target, to + done, length, held.data());
  }
}

Status Accumulate(const OpContext& op, const Combiner* combiner, int terms,
                  FunctionRef<Status(Tensor& totals)> combine_all) {
  Tensor& output = op.output(0);
  const bool may_drift = combiner == &kSum && terms > kMostFloatTerms &&
                         kFloatTypes.Has(output.type()) && output.type() != Type::kFloat64;
  if (!may_drift) return combine_all(output);
  HeldTensor totals(Type::kFloat64, op.allocator());
  FLATRUN_TRY(totals.Resize(output.shape()));
  const std::span values(totals.data<double>(), totals.count());
  ReadElements(output, 0, values);
  FLATRUN_TRY(combine_all(totals));
  WriteElements(output, 0, values);
  return Ok();
}

Result<const Combiner*> CombinerOf(const OpContext& op, int subgraph) {
  FLATRUN_TRY_ASSIGN(const Subgraph* callee, op.Callee(subgraph));
  const Graph& body = callee->graph();
  if (body.inputs.size() == 2 && body.outputs.size() == 1) {
    if (body.outputs[0] == body.inputs[1]) return nullptr;
    if (body.nodes.size() == 1 && body.nodes[0].outputs == body.outputs &&
        std::ranges::is_permutation(body.nodes[0].inputs, body.inputs)) {
      return CombinerOf(body.nodes[0], op.output(0).type() == Type::kBool);
    }
  }
  return Unsupported("its body, subgraph {}, is not one operator on two values", subgraph);
}

}  // namespace flatrun
