// Elementwise operators, alone or as the chain that the optimiser has made of them.
#include <algorithm>

#include "kernels/simd/layers/expression.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/plan/flat_layer.h"

namespace flatrun::simd {
namespace {

class MapLayer final : public Layer {
 public:
  MapLayer(const Map& map, const Finish& finish, Lowering& lowering)
      : count_(map.count),
        finish_(finish),
        expression_(map, lowering.operation().inputs, kRowLength, *this, lowering) {
    rows = DivideUp(map.count, kRowLength);
    row_bytes = kRowLength * finish.element_size();
    output_bytes = uint64_t{1} * count_ * finish.element_size();
    cost = expression_.cost() * map.count / 4;
    scratch_bytes = expression_.scratch_bytes();
  }

  void Run(const Job& job) const override {
    const size_t first = size_t{kRowLength} * job.rows.begin;
    const size_t end = std::min(size_t{kRowLength} * job.rows.end, count_);
    expression_.Evaluate(job, first, end - first, nullptr, finish_,
                         job.output(first * finish_.element_size()), job.scratch);
  }

 private:
  static constexpr int kRowLength = 64;

  size_t count_;
  Finish finish_;
  Expression expression_;
};

const char* DeclineElementwise(const OpContext& op, const Subgraph& /*subgraph*/) {
  const Elementwise& elementwise = *op.description().As<Elementwise>();
  const Function function = elementwise.function;
  const Tensor &output = op.output(0), &last = op.input(op.input_count() - 1);
  const bool is_int32 = output.type() == Type::kInt32 && !output.is_quantized();
  if (!HasLoop(function, is_int32) || (is_int32 && elementwise.clamps())) {
    return "it has no tuned kernel for these types";
  }
  if (is_int32 || last.type() == Type::kBool) {
    const bool is_logical = function == Function::kMinimum || function == Function::kMaximum;
    if (output.type() == Type::kFloat32) return nullptr;
    return is_int32 || is_logical ? DeclineFewIntegers(output) : "it has no tuned kernel for bools";
  }
  if (function == Function::kCopy && output.type() == Type::kFloat32) {
    if (last.is_quantized() || last.quantization().in_tensors()) return DeclineTypes(op, 1);
    const TypeSet types = {Type::kFloat32, Type::kInt32, kQuantizedTypes};
    return types.Has(last.type()) ? nullptr : "a cast from that type is not tuned";
  }
  if (function >= Function::kEqual) {
    return last.type() == Type::kFloat32 ? nullptr : "only float32 is compared or selected";
  }
  return DeclineTypes(op, op.input_count());
}

void LowerMap(const OpContext& /*op*/, Lowering& lowering) {
  const Map& map = *lowering.operation().As<Map>();
  const Tensor& output = lowering.output();
  const Map::Instruction& last = map.instructions.back();
  const Activation clamp = {.min = last.min, .max = last.max};
  if (map.instructions.size() == 1 && last.function == Function::kCopy && !map.is_int32) {
    const int operand = ~last.arguments[0];
    const Tensor& input = lowering.input(operand);
    if (map.operands[operand] == View::Dense(input.count())) {
      return lowering.DefineFrom(output, lowering.Find(input), clamp);
    }
  }
  const Coding coding = map.is_int32 ? OwnCoding(output) : lowering.WantedCoding(output);
  const bool is_exact = map.is_int32 || (output.type() == Type::kBool && coding == kReal);
  const Finish finish = is_exact ? Finish{} : FinishInto(output, coding, clamp);
  lowering.Define(output, {lowering.Add<MapLayer>(map, finish, lowering), coding});
}

}  // namespace

const Rule kMapRule = {DeclineElementwise, LowerMap};

}  // namespace flatrun::simd
