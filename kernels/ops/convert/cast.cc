// Converts stored values, whatever their scales. The tensors' types decide, not the options.

#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/domain.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

template <typename Between>
void CastThrough(const Tensor& input, Tensor& output, int first, int count) {
  if (output.type() == TypeOf<Between>()) {
    ReadElements(input, first, std::span(output.data<Between>() + first, count));
  } else if (input.type() == TypeOf<Between>()) {
    WriteElements(output, first, std::span(input.data<Between>() + first, count));
  } else {
    std::array<Between, kBlockSize> block;
    ReadElements(input, first, std::span(block.data(), count));
    WriteElements(output, first, std::span(block.data(), count));
  }
}

void CastComplex(const Tensor& input, Tensor& output, int first, int count) {
  Block block;
  Widen(Domain::kComplex, input, first, count, &block);
  Narrow(Domain::kComplex, output, first, count, &block);
}

struct Cast {
  static constexpr Signature kSignature = {{{{"input", kNumberTypes}}}};
  void (*convert)(const Tensor& input, Tensor& output, int first, int count);
  Elementwise elementwise = {Function::kCopy};

  Description description() const { return &elementwise; }

  Status Prepare(OpContext& op) {
    constexpr TypeSet kWhole = {kIntegerTypes, kSubByteTypes, Type::kBool};
    constexpr TypeSet kDoubles = {Type::kFloat64, Type::kComplex128};
    const Type from = op.input(0).type(), to = op.output(0).type();
    if (!kNumberTypes.Has(to)) return Unsupported("{} cannot be cast to {}", op.input(0), to);
    if (kComplexTypes.Has(from) && kComplexTypes.Has(to)) {
      convert = CastComplex;
    } else if (kWhole.Has(from) && kWhole.Has(to)) {
      convert = CastThrough<int64_t>;
    } else {
      convert = kDoubles.Has(from) || kDoubles.Has(to) ? CastThrough<double> : CastThrough<float>;
    }
    // Any other cast truncates, wraps or ignores a scale.
    const bool keeps_number = to == Type::kFloat32 && !op.input(0).is_quantized() &&
                              !op.input(0).quantization().in_tensors();
    elementwise = {keeps_number ? Function::kCopy : Function::kOther};
    return op.SetOutput(0, to, op.input(0).shape());
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    Tensor& output = op.output(0);
    return ForEachBlock(op, input.count(),
                        [&](int first, int count) { convert(input, output, first, count); });
  }
};

}  // namespace

FLATRUN_OP(CAST, Cast{});
FLATRUN_OP(STABLEHLO_CONVERT, Cast{});

}  // namespace flatrun
