// Padding, with a constant or a mirror image: a layer for each axis that has any.

#include <bit>

#include "kernels/ops/layout/padding.h"
#include "kernels/simd/layers/recode.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/layers/splice.h"

namespace flatrun::simd {
namespace {

constexpr int kValueInput = 2;

const char* DeclinePad(const OpContext& op, const Subgraph& subgraph) {
  if (op.optional_input(kValueInput) != nullptr && !IsConstant(op, subgraph, kValueInput)) {
    return "its padding value is no constant";
  }
  return DeclineTypes(op, 1);
}

// Four bytes of padding, as `coding` stores it.
uint32_t PaddingWord(const OpContext& op, const Coding& coding, Lowering& lowering) {
  const Tensor& output = op.output(0);
  const Tensor* value = op.optional_input(kValueInput);
  const std::byte* stored = value == nullptr ? nullptr : lowering.Constant(*value);
  if (output.type() == Type::kFloat32) return stored == nullptr ? 0 : *value->data<uint32_t>();
  const int steps =
      stored == nullptr ? 0 : static_cast<int>(value->IndexAt(0)) - OwnCoding(output).zero;
  if (coding == kReal) {
    return std::bit_cast<uint32_t>(static_cast<float>(steps) * OwnCoding(output).scale);
  }
  const auto element = static_cast<uint32_t>(steps + coding.zero);
  return coding.element_size() == 1 ? (element & 0xFF) * 0x01010101 : (element & 0xFFFF) * 0x10001;
}

void LowerPad(const OpContext& op, Lowering& lowering) {
  const Tensor &input = op.input(0), &output = op.output(0);
  Lowering::Held held = FindStoredAs(input, output, lowering);
  const uint32_t word = PaddingWord(op, held.coding, lowering);
  const auto* mirroring = op.description().As<Mirroring>();
  const bool mirrors = mirroring != nullptr;
  const Padding& padding = mirrors ? mirroring->padding : *op.description().As<Padding>();
  const int skipped = mirrors ? mirroring->skipped : 0;
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    const int extent = input.dim(axis), before = padding.before[axis], after = padding.after[axis];
    if (before + after == 0) continue;
    auto layer = std::make_unique<SpliceLayer>(
        Count(input.dims().first(axis)),
        Count(output.dims().subspan(axis + 1)) * held.coding.element_size());
    const auto add_edge = [&](int first, int count) {
      return mirrors ? layer->Copy(0, first, count, -1) : layer->Fill(word, count);
    };
    layer->AddInput(held.value, extent);
    add_edge(before - 1 + skipped, before);
    layer->Copy(0, 0, extent);
    add_edge(extent - 1 - skipped, after);
    held.value = lowering.Add(std::move(layer));
  }
  lowering.Define(output, held);
}

}  // namespace

const Rule kPadRule = {DeclinePad, LowerPad, nullptr, /*keeps_coding=*/true};

}  // namespace flatrun::simd
