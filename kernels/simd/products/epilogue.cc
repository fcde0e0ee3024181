#include "kernels/simd/products/epilogue.h"

#include <algorithm>
#include <cmath>

#include "core/optimize/operators.h"
#include "kernels/simd/products/weights.h"
#include "schema/codes_generated.h"

namespace flatrun::simd {
namespace {

// Takes the first instructions off the Map that reads a product's results.
class Peeler {
 public:
  Peeler(const OpContext& op, const Operation& reader, Epilogue& epilogue, Lowering& lowering)
      : op_(op),
        reader_(reader),
        map_(*reader.As<Map>()),
        epilogue_(epilogue),
        lowering_(lowering) {
    const int tensor = IndexOf(lowering.subgraph(), *epilogue.output);
    const size_t operand = std::ranges::find(reader.inputs, tensor) - reader.inputs.begin();
    results_ = current_ = static_cast<Map::Id>(~operand);
    is_open_ = map_.operands[operand] == View::Dense(epilogue.output->count()) &&
               std::ranges::count(reader.inputs, tensor) == 1;
  }

  // The tensor that the next instruction adds, if it is as large.
  const Tensor* Addend() const {
    const Map::Instruction* add = Next();
    if (add == nullptr || add->function != Function::kAdd) return nullptr;
    const Map::Id other = add->arguments[add->arguments[0] == current_ ? 1 : 0];
    if (other >= 0 || other == results_) return nullptr;
    const Tensor& addend = lowering_.tensor(reader_.inputs[~other]);
    const bool fits = addend.type() == Type::kFloat32 && addend.count() == map_.count &&
                      map_.operands[~other].is_dense();
    return fits ? &addend : nullptr;
  }

  void TakeAddition(const Tensor& addend) {
    const int channels = epilogue_.output->dims().back();
    const Tensor* narrower = WithoutExtraChannels(addend, channels);
    epilogue_.residual = lowering_.Read(narrower != nullptr ? *narrower : addend);
    epilogue_.residual_columns = narrower != nullptr ? narrower->dims().back() : channels;
    Take(ClampTo(Next()->min, Next()->max));
  }

  void TakeActivation(Fuse fuse) {
    const Map::Instruction* next = Next();
    if (next == nullptr || next->arguments[0] != current_) return;
    if (next->function == Function::kCopy) return Take(ClampTo(next->min, next->max));
    if (next->clamps()) return;
    if (next->function == Function::kHardSwish) return Take({Finish::kHardSwish});
    const float* slopes = fuse == Fuse::kUniform ? nullptr : SlopesOf(*next);
    if (slopes != nullptr) Take({.mode = Finish::kPrelu, .slopes = slopes});
  }

  // Leaves the Map with the instructions that were not taken.
  void LeaveTheRest() const {
    if (taken_ == 0) return;
    Map rest = map_;
    rest.instructions.erase(rest.instructions.begin(), rest.instructions.begin() + taken_);
    for (Map::Instruction& instruction : rest.instructions) {
      for (Map::Id& id : instruction.arguments) {
        id = id == current_ ? results_ : id >= 0 ? static_cast<Map::Id>(id - taken_) : id;
      }
    }
    if (rest.instructions.empty()) rest.instructions = {{{Function::kCopy}, {results_}}};
    lowering_.Amend(reader_, std::move(rest));
  }

 private:
  // The next instruction, if it alone reads the results as they are by now.
  const Map::Instruction* Next() const {
    const auto reads = [&](const Map::Instruction& instruction) {
      return std::count(instruction.arguments.begin(),
                        instruction.arguments.begin() + ArityOf(instruction.function), current_);
    };
    const auto rest = std::span(map_.instructions).subspan(taken_);
    const bool fits = is_open_ && !rest.empty() && reads(rest[0]) == 1 &&
                      std::ranges::none_of(rest.subspan(1), reads);
    return fits ? rest.data() : nullptr;
  }

  void Take(const Finish& finish) {
    epilogue_.finish = finish;
    is_open_ = finish.mode == Finish::kPlain;
    current_ = static_cast<Map::Id>(taken_++);
  }

  // x + PAD(y, channels at the end) -> add y to the first channels of x. This gives y, or null.
  const Tensor* WithoutExtraChannels(const Tensor& addend, int channels) const {
    const Operation* pad = lowering_.Producer(addend, schema::BuiltinOperator_PAD);
    if (pad == nullptr || addend.rank() == 0 ||
        (pad->inputs.size() > 2 && pad->inputs[2] != kAbsent))
      return nullptr;
    const Tensor& input = lowering_.tensor(pad->inputs[0]);
    const int own = input.dims().back();
    const bool fits =
        addend.dims().back() == channels && pad->As<Padding>()->before[addend.rank() - 1] == 0 &&
        input.count() / own == addend.count() / channels && own % 4 == 0 && channels % 4 == 0;
    return fits ? &input : nullptr;
  }

  // By channel. Null unless it is a leaky RELU or a PRELU with such slopes.
  const float* SlopesOf(const Map::Instruction& instruction) const {
    const int channels = epilogue_.output->dims().back();
    const Tensor* alpha = nullptr;
    if (instruction.function == Function::kPrelu && instruction.arguments[1] < 0) {
      const int operand = ~instruction.arguments[1], tensor = reader_.inputs[operand];
      alpha = &lowering_.tensor(tensor);
      const Shape own = {alpha->count() == 1 ? 1 : channels};
      if (lowering_.subgraph().tensor_state(tensor).known != Known::kAtLoad ||
          alpha->type() != Type::kFloat32 ||
          map_.operands[operand] !=
              View::Broadcasting(own, Shape{map_.count / channels, channels})) {
        return nullptr;
      }
    } else if (instruction.function != Function::kLeakyRelu) {
      return nullptr;
    }
    struct Slopes {
      int channels, node;
    };
    const auto fill = [&](std::byte* bytes) {
      const std::span slopes(reinterpret_cast<float*>(bytes), channels);
      std::ranges::fill(slopes, instruction.parameter);
      if (alpha == nullptr) return Ok();
      const StoredWeights stored(op_, *alpha, lowering_.subgraph());
      return stored.With(lowering_, [&] { stored.Reals(0, alpha->count() == 1 ? 0 : 1, slopes); });
    };
    const auto* slopes = reinterpret_cast<const float*>(lowering_.Packed(
        {lowering_.SourceOf(op_), Slopes{channels, reader_.node}}, 4ULL * channels, fill));
    // A tile computes min(x, 0) * slope + max(x, 0), so 0 * slope has to be 0.
    const auto is_finite = [](float slope) { return std::isfinite(slope); };
    return slopes != nullptr && std::all_of(slopes, slopes + channels, is_finite) ? slopes
                                                                                  : nullptr;
  }

  const OpContext& op_;
  const Operation& reader_;
  const Map& map_;
  Epilogue& epilogue_;
  Lowering& lowering_;
  Map::Id results_;  // The operand that the product writes.
  Map::Id current_;  // Its value after the instructions that were taken.
  int taken_ = 0;
  bool is_open_;  // Whether the epilogue can take more.
};

}  // namespace

void Epilogue::AddResidualInput(Layer& layer, int pixels_in_row) const {
  if (residual == kAbsent) return;
  layer.inputs.push_back({residual, sizeof(float) * residual_columns * pixels_in_row});
}

std::optional<Epilogue> TakeEpilogue(const OpContext& op, Activation activation, Fuse fuse,
                                     Lowering& lowering) {
  const Tensor& output = op.output(0);
  const Coding coding = lowering.WantedCoding(output);
  Epilogue epilogue = {&output, coding, FinishInto(output, coding, activation)};
  const Operation* reader = lowering.SoleReader(output);
  if (epilogue.finish.mode != Finish::kPlain || reader == nullptr || reader->As<Map>() == nullptr) {
    return epilogue;
  }
  Peeler peeler(op, *reader, epilogue, lowering);
  if (const Tensor* addend = fuse == Fuse::kActivationsAndAdd ? peeler.Addend() : nullptr) {
    if (!lowering.IsReady(*addend))
      return lowering.PostponeUntil(*reader) ? std::nullopt : std::optional(epilogue);
    peeler.TakeAddition(*addend);
  }
  peeler.TakeActivation(fuse);
  peeler.LeaveTheRest();
  return epilogue;
}

}  // namespace flatrun::simd
