#include "kernels/ops/elementwise/unary.h"

#include <numeric>

#include "kernels/ops/common/blocks.h"

namespace flatrun {

Signature Unary::signature() const {
  return {{{{"x", rule->is_logical ? Type::kBool : rule->loops.types()}}}};
}

Status Unary::Prepare(OpContext& op) {
  const Tensor& x = op.input(0);
  FLATRUN_TRY(ExpectAlike(x, op.output(0)));
  FLATRUN_TRY_ASSIGN(domain, rule->loops.Choose(x));
  if (rule->parameter != nullptr) elementwise.parameter = rule->parameter(op);
  if (kEightBitTypes.Has(x.type()) && table.size() == 0) FLATRUN_TRY(FillTable(op));
  return op.SetOutput(0, x.type(), x.shape());
}

Status Unary::FillTable(const OpContext& op) {
  constexpr int kBytes = 256;
  static_assert(kBytes <= kBlockSize);
  Tensor bytes(op.input(0).info(), op.allocator()), results(op.output(0).info(), op.allocator());
  FLATRUN_TRY(bytes.Resize({kBytes}));
  FLATRUN_TRY(results.Resize({kBytes}));
  std::iota(bytes.data<uint8_t>(), bytes.data<uint8_t>() + kBytes, 0);
  Map(bytes, results, 0, kBytes);
  table = results.TakeBuffer();
  return Ok();
}

void Unary::Map(const Tensor& input, Tensor& output, int first, int count) const {
  Block block;
  Widen(domain, input, first, count, &block);
  rule->loops.For(domain)(&block, count, elementwise.parameter);
  Narrow(domain, output, first, count, &block);
}

Status Unary::Run(OpContext& op) const {
  const Tensor& x = op.input(0);
  Tensor& output = op.output(0);
  return ForEachBlock(op, x.count(), [&](int first, int count) {
    if (table.size() == 0) return Map(x, output, first, count);
    const uint8_t *in = x.data<uint8_t>() + first, *results = table.data<uint8_t>();
    uint8_t* out = output.data<uint8_t>() + first;
    for (int i = 0; i < count; ++i) out[i] = results[in[i]];
  });
}

}  // namespace flatrun
