#include "kernels/simd/layers/expression.h"

#include <algorithm>
#include <numeric>

#include "kernels/simd/layers/view.h"
#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

// In floats. Blocks are whole tiles where they can be.
constexpr size_t kTile = 32, kMostBlock = 1024, kSlot = kMostBlock + kGatherOvershoot;
// Finding a shorter run costs more than copying it.
constexpr int kLeastRun = 128;

size_t PeriodOf(const View& view) {
  const auto axes = view.axes();
  return view.count() / (!axes.empty() && axes[0].step == 0 ? axes[0].extent : 1);
}

std::span<const Map::Id> ArgumentsOf(const Map::Instruction& instruction) {
  return std::span(instruction.arguments).first(ArityOf(instruction.function));
}

}  // namespace

bool HasLoop(Function function, bool is_int32) {
  return is_int32 ? function >= Function::kAdd && function <= Function::kMultiply
                  : function != Function::kOther;
}

Expression::Expression(const Map& map, std::span<const int> tensors, int row_length, Layer& layer,
                       Lowering& lowering)
    : instructions_(map.instructions), is_int32_(map.is_int32), block_(kMostBlock) {
  unsigned used = 0;
  for (const Map::Instruction& instruction : instructions_) {
    for (const Map::Id id : ArgumentsOf(instruction)) used |= id < 0 ? 1U << ~id : 0;
    const UnaryLoop* loop = CurrentTarget().LoopFor(instruction.function);
    cost_ += loop == nullptr ? 8 : loop->cost;
  }
  for (size_t i = 0; i < map.operands.size(); ++i) {
    operands_.emplace_back();
    if ((used >> i & 1) != 0) AddOperand(map.operands[i], tensors[i], row_length, layer, lowering);
  }
  AssignSlots();
}

void Expression::AddOperand(const View& view, int tensor, int row_length, Layer& layer,
                            Lowering& lowering) {
  Operand& operand = operands_.back() = {Operand::kGiven, view};
  if (tensor == kAbsent) return;
  const Tensor& source = lowering.tensor(tensor);
  int value = lowering.Read(source, is_int32_ ? OwnCoding(source) : kReal);
  if (!view.has_runs()) {
    value = AddView(lowering, value, view, sizeof(float));
    operand.view = View::Dense(view.count());
  }
  operand.input = static_cast<int>(layer.inputs.size());
  layer.inputs.push_back({value, operand.view.is_dense() ? row_length * sizeof(float) : 0});

  operand.period = PeriodOf(operand.view);
  const auto [run, step] = operand.view.innermost();
  const bool has_long_runs = step == 1 && run >= kLeastRun && operand.period > kMostBlock;
  operand.kind =
      operand.view.is_contiguous() || has_long_runs ? Operand::kInRuns : Operand::kGathered;
  if (operand.kind == Operand::kInRuns) return;
  operand.slot = slots_++;
  // Where its pattern fits a block a whole number of times, it is written out only once.
  if (operand.period > 1 && operand.period <= kMostBlock && block_ % operand.period != 0) {
    const size_t whole_tiles = std::lcm(operand.period, kTile);
    const size_t unit = whole_tiles <= kMostBlock ? whole_tiles : operand.period;
    block_ = kMostBlock / unit * unit;
  }
}

// A result's slot is free again after the last instruction that reads it.
void Expression::AssignSlots() {
  std::vector<size_t> last_reader(instructions_.size());
  for (size_t i = 0; i < instructions_.size(); ++i) {
    for (const Map::Id id : ArgumentsOf(instructions_[i])) {
      if (id >= 0) last_reader[id] = i;
    }
  }
  const int first = slots_;
  std::vector<size_t> busy_until;
  for (size_t i = 0; i < instructions_.size(); ++i) {
    const size_t slot = std::ranges::find_if(busy_until, [&](size_t until) { return until < i; }) -
                        busy_until.begin();
    busy_until.resize(std::max(busy_until.size(), slot + 1));
    busy_until[slot] = last_reader[i];
    result_slots_.push_back(first + static_cast<int>(slot));
  }
  slots_ += static_cast<int>(busy_until.size());
}

uint64_t Expression::scratch_bytes() const { return slots_ * kSlot * sizeof(float); }

void Expression::Evaluate(const Job& job, size_t first, size_t count, const float* given,
                          const Finish& finish, std::byte* out, std::byte* scratch) const {
  const auto slot = [&](int index) { return reinterpret_cast<float*>(scratch) + index * kSlot; };
  const float* operands[Map::kMostOperands];
  size_t gathered_at[Map::kMostOperands];
  for (size_t done = 0, length = 0; done < count; done += length) {
    const size_t at = first + done, most = std::min(block_, count - done);
    length = most;
    for (size_t i = 0; i < operands_.size(); ++i) {
      const auto& [kind, view, input, place, period] = operands_[i];
      if (kind == Operand::kGiven) {
        operands[i] = given + done;
      } else if (kind == Operand::kInRuns && view.is_contiguous()) {
        operands[i] = job.input<float>(input, (view.start + at) * sizeof(float));
      } else if (kind == Operand::kInRuns) {
        operands[i] = job.input<float>(input, view.At(static_cast<int>(at)) * sizeof(float));
        length = std::min(length, view.innermost().extent - at % view.innermost().extent);
      } else if (kind == Operand::kGathered && (done == 0 || (at - gathered_at[i]) % period != 0)) {
        CurrentTarget().Gather(view, job.input<float>(input), gathered_at[i] = at, most,
                               slot(place));
        operands[i] = slot(place);
      }
    }
    for (size_t i = 0; i < instructions_.size(); ++i) {
      const Map::Instruction& instruction = instructions_[i];
      const float* arguments[3] = {};
      for (int k = 0; k < ArityOf(instruction.function); ++k) {
        const Map::Id id = instruction.arguments[k];
        arguments[k] = id < 0 ? operands[~id] : slot(result_slots_[id]);
      }
      float* const result = slot(result_slots_[i]);
      if (i + 1 == instructions_.size()) {
        Apply(instruction, arguments, length, finish, result, out + done * finish.element_size());
      } else {
        Apply(instruction, arguments, length, ClampTo(instruction.min, instruction.max), result,
              reinterpret_cast<std::byte*>(result));
      }
    }
  }
}

void Expression::Apply(const Map::Instruction& instruction, const float* const (&arguments)[3],
                       size_t count, const Finish& finish, float* spare, std::byte* out) const {
  const Function function = instruction.function;
  const auto [x, y, z] = arguments;
  if (!is_int32_ && function >= Function::kAdd && function <= Function::kPrelu) {
    return CurrentTarget().Combine(function, x, y, count, finish, out);
  }
  // The other loops do not finish their results, and not all can write over their operand.
  auto* const floats = reinterpret_cast<float*>(out);
  float* const result = finish.mode == Finish::kPlain && floats != x ? floats : spare;
  const float* unfinished = result;
  if (is_int32_) {
    CurrentTarget().CombineInt32(function, x, y, count, result);
  } else if (function == Function::kSelect) {
    CurrentTarget().Select(x, y, z, count, result);
  } else if (function > Function::kPrelu) {
    CurrentTarget().PowerOrCompare(function, x, y, count, result);
  } else if (function == Function::kLeakyRelu) {
    CurrentTarget().LeakyRelu(x, count, instruction.parameter, result);
  } else if (function == Function::kGelu && instruction.parameter != 0) {
    CurrentTarget().TanhGelu(x, count, result);
  } else if (function == Function::kHardSwish) {
    CurrentTarget().Recode(reinterpret_cast<const std::byte*>(x), kReal, count,
                           {Finish::kHardSwish}, reinterpret_cast<std::byte*>(result));
  } else if (const UnaryLoop* loop = CurrentTarget().LoopFor(function)) {
    loop->kernel(x, count, result);
  } else {
    unfinished = x;
  }
  if (finish.mode != Finish::kPlain || unfinished != floats) {
    CurrentTarget().Recode(reinterpret_cast<const std::byte*>(unfinished), kReal, count, finish,
                           out);
  }
}

}  // namespace flatrun::simd
