// Nodes that join tensors along an axis, or split one.

#include "kernels/ops/reduce/along_axis.h"
#include "kernels/simd/layers/recode.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/layers/splice.h"
#include "kernels/simd/plan/flat_layer.h"
#include "schema/codes_generated.h"

namespace flatrun::simd {
namespace {

// How much of the joined axis a part takes.
int ExtentOf(const Tensor& part, const AlongAxis& whole) {
  return part.count() / whole.outer / whole.inner;
}

const char* DeclineJoin(const OpContext& op, const Subgraph& /*subgraph*/) {
  if (op.input_count() > kMaxLayerInputs) return "it has too many inputs";
  return DeclineTypes(op, op.input_count());
}

void LowerJoin(const OpContext& op, Lowering& lowering) {
  const Tensor& output = op.output(0);
  const AlongAxis& whole = *op.description().As<AlongAxis>();
  const Coding coding = lowering.WantedCoding(output);
  auto layer = std::make_unique<SpliceLayer>(whole.outer, whole.inner * coding.element_size());
  for (int i = 0; i < op.input_count(); ++i) {
    const Tensor& part = op.input(i);
    const Lowering::Held held = lowering.Find(part);
    const int value = OwnCoding(part) == OwnCoding(output)
                          ? lowering.Read(part, coding)
                          : lowering.Add<RecodeLayer>(held.value, held.coding, part.count(),
                                                      FinishInto(output, coding));
    layer->Copy(layer->AddInput(value, ExtentOf(part, whole)), 0, ExtentOf(part, whole));
  }
  lowering.Define(output, {lowering.Add(std::move(layer)), coding});
}

const Tensor& SplitInput(const OpContext& op) {
  return op.input(op.node().op == schema::BuiltinOperator_SPLIT ? 1 : 0);
}

const char* DeclineSplit(const OpContext& op, const Subgraph& /*subgraph*/) {
  for (int i = 0; i < op.output_count(); ++i) {
    if (OwnCoding(op.output(i)) != OwnCoding(SplitInput(op)) || !HasCoding(op.output(i))) {
      return "only float32 parts, or ones with the input's one scale, are tuned";
    }
  }
  return HasCoding(SplitInput(op)) ? nullptr : "its input has no single scale";
}

void LowerSplit(const OpContext& op, Lowering& lowering) {
  const Tensor& input = SplitInput(op);
  const AlongAxis& whole = *op.description().As<AlongAxis>();
  const auto [value, coding] = lowering.Find(input);
  if (op.output_count() == 1) return lowering.Define(op.output(0), {value, coding});
  for (int i = 0, first = 0; i < op.output_count(); first += ExtentOf(op.output(i++), whole)) {
    auto layer = std::make_unique<SpliceLayer>(whole.outer, whole.inner * coding.element_size());
    layer->Copy(layer->AddInput(value, whole.extent), first, ExtentOf(op.output(i), whole));
    lowering.Define(op.output(i), {lowering.Add(std::move(layer)), coding});
  }
}

}  // namespace

const Rule kJoinRule = {DeclineJoin, LowerJoin, nullptr, /*keeps_coding=*/true};
const Rule kSplitRule = {DeclineSplit, LowerSplit, nullptr, /*keeps_coding=*/true};

}  // namespace flatrun::simd
