// A language model's mask closes the part of its cache that is still empty.

#include "kernels/simd/products/open_keys.h"

#include <algorithm>

#include "kernels/simd/micro/target.h"
#include "kernels/simd/products/pack_layer.h"

namespace flatrun::simd {
namespace {

// Floats of this size are 10^22 apart. So beside any key whose mask is greater, and unless the
// products are as vast as that, such a key's weight is exactly 0.
constexpr float kClosed = -1e29F;
// A softmax whose beta is smaller could make a weight of that distance.
constexpr float kLeastBeta = 1e-9F;

class OpenKeysLayer final : public Layer {
 public:
  OpenKeysLayer(int mask, int mask_rows, int keys) : mask_rows_(mask_rows), keys_(keys) {
    row_bytes = sizeof(int32_t);
    inputs = {{mask}};
    cost = 1.0 * mask_rows * keys;
  }

  void Run(const Job& job) const override {
    int open = 0;
    // A causal mask opens the most to its last query.
    for (int row = mask_rows_; row-- > 0 && open < keys_;) {
      const int own = CurrentTarget().CountUpToLastAbove(
          job.input<float>(0, sizeof(float) * row * keys_), keys_, kClosed);
      // A query to which all keys are closed weighs them all.
      open = own == 0 ? keys_ : std::max(open, own);
    }
    *job.output<int32_t>() = std::min(RoundUp(open, kCutGrain), keys_);
  }

 private:
  int mask_rows_, keys_;
};

// Whether each run of `keys` elements of the view is one row of a tensor of `count` elements, which
// is no larger than the view.
bool ReadsWholeRows(const View& view, int count, int keys) {
  const auto [extent, step] = view.innermost();
  const auto outer = view.axes().first(std::max<size_t>(view.axes().size(), 1) - 1);
  return step == 1 && extent % keys == 0 && view.start % keys == 0 && count % keys == 0 &&
         count <= view.count() &&
         std::ranges::all_of(outer, [&](View::Axis axis) { return axis.step % keys == 0; });
}

// The operand that is added last, if nothing but the products and scalars goes into the rest: a
// second mask could close the keys that this one leaves open. Else 0, which is the products.
int MaskOperand(const Map& scores, const Lowering& lowering) {
  int mask = 0;
  for (const Map::Instruction& instruction : scores.instructions) {
    for (int i = 0; i < ArityOf(instruction.function); ++i) {
      const int operand = ~instruction.arguments[i];
      if (operand < 1 || lowering.input(2 + operand).count() == 1) continue;
      if (mask > 0 || &instruction != &scores.instructions.back() ||
          instruction.function != Function::kAdd || instruction.clamps()) {
        return 0;
      }
      mask = operand;
    }
  }
  return mask;
}

}  // namespace

int AddOpenKeys(Lowering& lowering) {
  const Attention& attention = *lowering.operation().As<Attention>();
  const int operand = MaskOperand(attention.scores, lowering), keys = attention.keys;
  if (operand == 0 || keys <= kCutGrain || attention.beta < kLeastBeta) return kAbsent;
  const Tensor& mask = lowering.input(2 + operand);
  if (!ReadsWholeRows(attention.scores.operands[operand], mask.count(), keys)) return kAbsent;
  return lowering.Add<OpenKeysLayer>(lowering.Read(mask), mask.count() / keys, keys);
}

}  // namespace flatrun::simd
