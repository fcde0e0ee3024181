#include "kernels/simd/products/fusion.h"

#include <algorithm>
#include <cmath>

#include "core/graph/options.h"
#include "kernels/simd/layers/recode.h"
#include "kernels/simd/plan/rule.h"
#include "kernels/simd/products/weights.h"

namespace flatrun::simd {
namespace {

// The PAD that writes `tensor`, if it adds to no other axes than those in the mask.
const OpContext* PadAlong(const Tensor& tensor, unsigned axes, Lowering& lowering) {
  const OpContext* pad = lowering.Producer(tensor, schema::BuiltinOperator_PAD);
  if (pad == nullptr || pad->optional_input(2) != nullptr ||
      OwnCoding(pad->input(0)) != OwnCoding(tensor)) {
    return nullptr;
  }
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if ((axes >> axis & 1) == 0 && pad->input(0).dim(axis) != tensor.dim(axis)) return nullptr;
  }
  return pad;
}

int PaddingBefore(const OpContext& pad, int axis) {
  return static_cast<int>(pad.input(1).IndexAt(2 * axis));
}

// x + PAD(y, channels at the end) -> add y to the first channels of x.
const Tensor* WithoutExtraChannels(const Tensor& tensor, Lowering& lowering) {
  const int last = tensor.rank() - 1;
  const OpContext* pad = PadAlong(tensor, 1U << last, lowering);
  if (pad == nullptr || PaddingBefore(*pad, last) > 0) return &tensor;
  return pad->input(0).dim(last) % 4 == 0 && tensor.dim(last) % 4 == 0 ? &pad->input(0) : &tensor;
}

const float* Slopes(const OpContext& op, int channels, Lowering& lowering) {
  const auto fill = [&](std::byte* bytes) {
    const std::span slopes(reinterpret_cast<float*>(bytes), channels);
    if (op.node().op == schema::BuiltinOperator_LEAKY_RELU) {
      std::ranges::fill(slopes, op.options<schema::LeakyReluOptions>().alpha());
      return Ok();
    }
    return ConstantReader::With(lowering, op, op.input(1), [&](const ConstantReader& alpha) {
      alpha.Reals(0, alpha.tensor().count() == 1 ? 0 : 1, slopes);
    });
  };
  return reinterpret_cast<const float*>(
      lowering.Packed(op.output(0), Variant(Packing::kSlopes, 0, channels), 4ULL * channels, fill));
}

bool HasSlopeByChannel(const OpContext& op, Lowering& lowering) {
  if (op.node().op != schema::BuiltinOperator_PRELU) {
    return op.node().op == schema::BuiltinOperator_LEAKY_RELU;
  }
  const Tensor& alpha = op.input(1);
  return IsConstant(op, lowering.subgraph(), 1) && op.input(0).shape() == op.output(0).shape() &&
         (alpha.count() == 1 || alpha.count() == alpha.dims().back());
}

void TakeActivation(Epilogue& epilogue, Fuse fuse, Lowering& lowering) {
  const OpContext* next = lowering.SoleReader(*epilogue.output);
  if (next == nullptr || next->output(0).type() != Type::kFloat32) return;
  if (const std::optional<Activation> clamp = ClampOf(next->node())) {
    epilogue.finish = FinishInto(next->output(0), kReal, *clamp);
  } else if (next->node().op == schema::BuiltinOperator_HARD_SWISH) {
    epilogue.finish.mode = Finish::kHardSwish;
  } else if (fuse != Fuse::kUniform && HasSlopeByChannel(*next, lowering)) {
    const int channels = epilogue.output->dims().back();
    const float* slopes = Slopes(*next, channels, lowering);
    // A tile computes min(x, 0) * slope + max(x, 0), so 0 * slope has to be 0.
    const auto is_finite = [](float slope) { return std::isfinite(slope); };
    if (slopes == nullptr || !std::all_of(slopes, slopes + channels, is_finite)) return;
    epilogue.finish.mode = Finish::kPrelu;
    epilogue.finish.slopes = slopes;
  } else {
    return;
  }
  lowering.Absorb(*next);
  epilogue.output = &next->output(0);
}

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
  if (epilogue.finish.mode != Finish::kPlain) return epilogue;

  const OpContext* add = lowering.SoleReader(output);
  if (fuse == Fuse::kActivationsAndAdd && add != nullptr &&
      add->node().op == schema::BuiltinOperator_ADD &&
      add->input(0).shape() == add->input(1).shape()) {
    const Tensor& other = add->input(&add->input(0) == &output ? 1 : 0);
    if (!lowering.IsReady(other)) {
      if (lowering.PostponeUntil(*add)) return std::nullopt;
      return epilogue;
    }
    const Tensor& residual = *WithoutExtraChannels(other, lowering);
    epilogue.residual = lowering.Read(residual);
    epilogue.residual_columns = residual.dims().back();
    epilogue.output = &add->output(0);
    const int function = add->options<schema::AddOptions>().fused_activation_function();
    epilogue.finish = FinishInto(output, kReal, Activation::Of(function).value);
    lowering.Absorb(*add);
  }
  if (epilogue.finish.mode == Finish::kPlain) TakeActivation(epilogue, fuse, lowering);
  return epilogue;
}

const Tensor* LookThroughPad(const Tensor& input, Window& rows, Window& columns,
                             Lowering& lowering) {
  const OpContext* pad = PadAlong(input, 0b0110, lowering);
  if (pad == nullptr) return &input;
  rows.before += PaddingBefore(*pad, 1);
  rows.input = pad->input(0).dim(1);
  columns.before += PaddingBefore(*pad, 2);
  columns.input = pad->input(0).dim(2);
  return &pad->input(0);
}

Range RowsRead(const Window& rows, Range output_rows) {
  const auto read = [&](int row, int reach) {
    return row / rows.output * rows.input +
           std::clamp(rows.Start(row % rows.output) + reach, 0, rows.input);
  };
  return {read(output_rows.begin, 0), read(output_rows.end - 1, rows.Span())};
}

}  // namespace flatrun::simd
