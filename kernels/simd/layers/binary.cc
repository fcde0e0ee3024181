// Arithmetic on two operands that broadcast.

#include "kernels/simd/layers/binary.h"

#include <algorithm>
#include <numeric>

#include "core/graph/options.h"
#include "kernels/simd/layers/layer_norm.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/binary.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {
namespace {

// A broadcast operand is written out in scratch a block at a time, so the arithmetic is always on
// dense arrays. Where its pattern fits a block a whole number of times, that happens once.
class BinaryLayer final : public Layer {
 public:
  BinaryLayer(BinaryOp op, const Tensor& output, const Finish& finish)
      : op_(op), finish_(finish), count_(output.count()) {
    rows = static_cast<int>(DivideUp(count_, kRowElements));
    row_bytes = kRowElements * finish.element_size();
    output_bytes = uint64_t{1} * count_ * finish.element_size();
    cost = 2.0 * output.count();
  }

  void AddOperand(int value, const Tensor& operand, const Tensor& output) {
    const bool is_dense = operand.count() == output.count();
    Broadcast& broadcast = broadcasts_[inputs.size()];
    inputs.push_back({value, is_dense ? kRowElements * sizeof(float) : 0});
    if (is_dense) return;
    broadcast.walk = Walk::Broadcasting(output.dims(), {operand.dims()});
    Dims moving = operand.dims();
    while (!moving.empty() && moving.front() == 1) moving = moving.subspan(1);
    broadcast.period = Count(output.dims().last(moving.size()));
    block_ = kMostBlock;
    if (broadcast.period <= kMostBlock) {
      const size_t whole_tiles = std::lcm(broadcast.period, kTileElements);
      const size_t unit = whole_tiles <= kMostBlock ? whole_tiles : broadcast.period;
      block_ = RoundUp(kMostBlock / 2, unit);
    }
    scratch_bytes = 2 * kRoom * sizeof(float);
  }

  void Run(const Job& job) const override {
    const size_t begin = job.rows.begin * kRowElements;
    const size_t end = std::min(job.rows.end * kRowElements, count_);
    for (size_t first = begin, count = 0; first < end; first += count) {
      count = std::min(block_, end - first);
      const float* operands[2];
      for (int i = 0; i < 2; ++i) {
        const auto& [walk, period] = broadcasts_[i];
        if (period == 0) {
          operands[i] = job.input<float>(i, first * sizeof(float));
          continue;
        }
        float* block = reinterpret_cast<float*>(job.scratch) + i * kRoom;
        if (first == begin || block_ % period != 0) {
          Expand(walk, job.input<float>(i), first, count, block);
        }
        operands[i] = block;
      }
      Combine(op_, operands[0], operands[1], count, finish_,
              job.output(first * finish_.element_size()));
    }
  }

 private:
  static constexpr size_t kRowElements = 64, kTileElements = 32, kMostBlock = 1024;
  static constexpr size_t kRoom = kMostBlock + kExpandOvershoot;

  struct Broadcast {
    Walk walk;
    size_t period = 0;  // After this many elements it repeats. 0: it is dense.
  };

  BinaryOp op_;
  Finish finish_;
  size_t count_, block_ = SIZE_MAX;
  Broadcast broadcasts_[2];
};

BinaryOp OpOf(const Node& node) {
  switch (node.op) {
    case schema::BuiltinOperator_ADD:
      return BinaryOp::kAdd;
    case schema::BuiltinOperator_SUB:
      return BinaryOp::kSub;
    case schema::BuiltinOperator_MUL:
      return BinaryOp::kMul;
    case schema::BuiltinOperator_DIV:
      return BinaryOp::kDiv;
    case schema::BuiltinOperator_MAXIMUM:
      return BinaryOp::kMax;
    case schema::BuiltinOperator_MINIMUM:
      return BinaryOp::kMin;
    case schema::BuiltinOperator_SQUARED_DIFFERENCE:
      return BinaryOp::kSquaredDifference;
    case schema::BuiltinOperator_PRELU:
      return BinaryOp::kPrelu;
    default:
      __builtin_trap();  // RuleFor names an operator that is missing here.
  }
}

void LowerBinary(const OpContext& op, Lowering& lowering) {
  const Tensor& output = op.output(0);
  if (LowerLayerNorm(op, lowering)) return;
  const Activation activation = Activation::Of(FusedActivationOf(op)).value;
  const Coding coding = lowering.WantedCoding(output);
  auto layer = std::make_unique<BinaryLayer>(OpOf(op.node()), output,
                                             FinishInto(output, coding, activation));
  for (int i = 0; i < 2; ++i) layer->AddOperand(lowering.Read(op.input(i)), op.input(i), output);
  lowering.Define(output, {lowering.Add(std::move(layer)), coding});
}

}  // namespace

int FusedActivationOf(const OpContext& op) {
  switch (op.node().op) {
    case schema::BuiltinOperator_ADD:
      return op.options<schema::AddOptions>().fused_activation_function();
    case schema::BuiltinOperator_SUB:
      return op.options<schema::SubOptions>().fused_activation_function();
    case schema::BuiltinOperator_MUL:
      return op.options<schema::MulOptions>().fused_activation_function();
    case schema::BuiltinOperator_DIV:
      return op.options<schema::DivOptions>().fused_activation_function();
    default:
      return schema::ActivationFunctionType_NONE;
  }
}

const Rule kBinaryRule = {[](const OpContext& op, const Subgraph&) { return DeclineTypes(op, 2); },
                          LowerBinary};

}  // namespace flatrun::simd
