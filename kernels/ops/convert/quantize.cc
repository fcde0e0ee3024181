// The same real numbers in another type, or on another scale.

#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/reals.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr TypeSet kScaledTypes = {kQuantizedTypes, kSubByteTypes, Type::kUInt16, Type::kInt32};
constexpr TypeSet kRealTypes = {kFloatTypes, Type::kFloat8E4M3FN, Type::kFloat8E5M2};
constexpr Signature kRescaleSignature = {{{{"input", {kScaledTypes, kRealTypes}}}}};
constexpr Elementwise kSameNumbers = {Function::kCopy};

Status CheckInput(const OpContext& op) {
  const Tensor& input = op.input(0);
  if (kScaledTypes.Has(input.type()) && !input.is_quantized() &&
      !input.quantization().in_tensors()) {
    return Invalid("{} has no scale", input);
  }
  return CheckScaleTensors(op, input);
}

Status RescaleInFloat(const OpContext& op) {
  const Tensor& input = op.input(0);
  Tensor& output = op.output(0);
  std::array<float, kBlockSize> block;
  return ForEachBlock(op, input.count(), [&](int first, int count) {
    const bool is_direct = output.type() == Type::kFloat32;
    const std::span reals(is_direct ? output.data<float>() + first : block.data(), count);
    ReadReals(op, input, first, reals);
    if (!is_direct) WriteReals(output, first, reals);
  });
}

struct Quantize {
  static constexpr Signature kSignature = kRescaleSignature;

  static Description description() { return &kSameNumbers; }

  Status Prepare(OpContext& op) {
    const Tensor& output = op.output(0);
    FLATRUN_TRY(CheckInput(op));
    FLATRUN_TRY(op.SetOutput(0, output.type(), op.input(0).shape()));
    if (output.quantization().in_tensors() || op.input(0).quantization().in_tensors()) {
      return Unsupported("it cannot quantize from or to scales that are in tensors");
    }
    if (kRealTypes.Has(output.type())) return Ok();
    if (!kScaledTypes.Has(output.type())) return Unsupported("it cannot quantize to {}", output);
    return output.is_quantized() ? Ok() : Invalid("{} has no scale", output);
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    Tensor& output = op.output(0);
    if (input.type() != Type::kInt32 && output.type() != Type::kInt32) return RescaleInFloat(op);
    std::array<double, kBlockSize> block;
    return ForEachBlock(op, input.count(), [&](int first, int count) {
      ReadReals(input, first, std::span(block.data(), count));
      WriteReals(output, first, std::span(block.data(), count));
    });
  }
};

struct Dequantize {
  static constexpr Signature kSignature = kRescaleSignature;

  static Description description() { return &kSameNumbers; }

  Status Prepare(OpContext& op) {
    const Type type = op.output(0).type();
    FLATRUN_TRY(CheckInput(op));
    return op.SetOutput(0, kFloatTypes.Has(type) ? type : Type::kFloat32, op.input(0).shape());
  }

  Status Run(OpContext& op) const { return RescaleInFloat(op); }
};

}  // namespace

FLATRUN_OP(QUANTIZE, Quantize{});
FLATRUN_OP(DEQUANTIZE, Dequantize{});

}  // namespace flatrun
