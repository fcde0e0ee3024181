// Functions of each element by itself.

#include "kernels/simd/micro/unary.h"

#include "core/graph/options.h"
#include "kernels/simd/layers/recode.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/plan/flat_layer.h"
#include "kernels/xnnpack/microkernels.h"

namespace flatrun::simd {
namespace {

struct Function {
  UnaryKernel kernel;  // Null for a leaky RELU.
  int vector_cost;
  float alpha = 0;
};

class UnaryLayer final : public FlatLayer {
 public:
  UnaryLayer(int value, int count, const Function& function)
      : FlatLayer(value, count, sizeof(float), sizeof(float), function.vector_cost),
        function_(function) {}

 private:
  void Map(const std::byte* in, size_t count, std::byte* out) const override {
    const auto* x = reinterpret_cast<const float*>(in);
    auto* y = reinterpret_cast<float*>(out);
    if (function_.kernel == nullptr) return LeakyRelu(x, count, function_.alpha, y);
    function_.kernel(x, count, y);
  }

  Function function_;
};

Function FunctionOf(const OpContext& op) {
  switch (op.node().op) {
    case schema::BuiltinOperator_ABS:
      return {Abs, 4};
    case schema::BuiltinOperator_NEG:
      return {Negate, 4};
    case schema::BuiltinOperator_SQUARE:
      return {Square, 4};
    case schema::BuiltinOperator_SQRT:
      return {Sqrt, 12};
    case schema::BuiltinOperator_RSQRT:
      return {InverseSqrt, 20};
    case schema::BuiltinOperator_EXP:
      return {Exp, 24};
    case schema::BuiltinOperator_LOG:
      return {Log, 30};
    case schema::BuiltinOperator_LOGISTIC:
      return {Logistic, 24};
    case schema::BuiltinOperator_GELU:
      return {op.options<schema::GeluOptions>().approximate() ? TanhGelu : Gelu, 32};
    case schema::BuiltinOperator_TANH:
      return {xnnpack::Tanh, 48};
    case schema::BuiltinOperator_ELU:
      return {xnnpack::Elu, 48};
    case schema::BuiltinOperator_LEAKY_RELU:
      return {nullptr, 8, op.options<schema::LeakyReluOptions>().alpha()};
    default:
      __builtin_trap();  // RuleFor names an operator that is missing here.
  }
}

void LowerUnary(const OpContext& op, Lowering& lowering) {
  const Tensor& input = op.input(0);
  int value = 0;
  if (op.node().op == schema::BuiltinOperator_HARD_SWISH) {
    const Lowering::Held held = lowering.Find(input);
    value = lowering.Add<RecodeLayer>(held.value, held.coding, input.count(),
                                      Finish{Finish::kHardSwish});
  } else {
    value = lowering.Add<UnaryLayer>(lowering.Read(input), input.count(), FunctionOf(op));
  }
  lowering.DefineFromReals(op.output(0), value);
}

}  // namespace

const Rule kUnaryRule = {DeclineUncoded, LowerUnary};

}  // namespace flatrun::simd
