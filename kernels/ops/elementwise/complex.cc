// Between complex numbers and their parts.

#include <cmath>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/domain.h"
#include "kernels/ops/common/lanes.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// The squares of a complex64's parts fit in a double, which spares it the slow hypot.
[[gnu::flatten]] void Magnitudes(const float* parts, int count, float* out) {
  for (int i = 0; i < count; i += 2) {
    const Lanes<double> z = ConvertLanes<double>(LoadLanes(parts + 2 * i)), squares = z * z;
    const auto magnitudes = __builtin_elementwise_sqrt(squares.even + squares.odd);
    out[i] = static_cast<float>(magnitudes.x);
    if (i + 1 < count) out[i + 1] = static_cast<float>(magnitudes.y);
  }
}

struct ComplexToReal {
  enum Part : uint8_t { kReal, kImaginary, kMagnitude, kAngle };
  static constexpr Signature kSignature = {{{{"z", kComplexTypes}}}};
  Part part;

  Status Prepare(OpContext& op) {
    const Tensor& z = op.input(0);
    return op.SetOutput(0, z.type() == Type::kComplex64 ? Type::kFloat32 : Type::kFloat64,
                        z.shape());
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    Block numbers;
    std::array<double, kBlockSize> parts;
    return ForEachBlock(op, input.count(), [&](int first, int count) {
      if (part == kMagnitude && input.type() == Type::kComplex64) {
        return Magnitudes(input.data<float>() + 2 * first, count,
                          op.output(0).data<float>() + first);
      }
      Widen(Domain::kComplex, input, first, count, &numbers);
      for (int i = 0; i < count; ++i) {
        const Complex z = numbers[i];
        parts[i] = part == kReal        ? z.x
                   : part == kImaginary ? z.y
                   : part == kAngle     ? std::atan2(z.y, z.x)
                                        : std::hypot(z.x, z.y);
      }
      Narrow(Domain::kDouble, op.output(0), first, count, &parts);
    });
  }
};

struct MakeComplex {
  static constexpr TypeSet kPartTypes = {Type::kFloat32, Type::kFloat64};
  static constexpr Signature kSignature = {{{{"real", kPartTypes}, {"imaginary", kPartTypes}}}};

  Status Prepare(OpContext& op) {
    const auto [real, imaginary] = op.inputs<2>();
    FLATRUN_TRY(ExpectAlike(real, imaginary));
    FLATRUN_TRY_ASSIGN(const Shape shape, BroadcastShapes(real.dims(), imaginary.dims()));
    return op.SetOutput(0, real.type() == Type::kFloat32 ? Type::kComplex64 : Type::kComplex128,
                        shape);
  }

  Status Run(OpContext& op) const {
    const auto [real, imaginary] = op.inputs<2>();
    Tensor& output = op.output(0);
    const int words = real.element_size() / 4;
    const Walk walk = Walk::Broadcasting(output.dims(), {real.dims(), imaginary.dims()});
    const std::array parts = {real.data<uint32_t>(), imaginary.data<uint32_t>()};
    uint32_t* out = output.data<uint32_t>();
    return ForEachPiece(op, walk, output.count(), [&](const Piece& piece) {
      for (int i = 0; i < piece.count; ++i) {
        for (int part = 0; part < 2; ++part) {
          const int at = piece.at[part] + i * walk.row().steps[part];
          for (int word = 0; word < words; ++word) *out++ = parts[part][at * words + word];
        }
      }
      return Ok();
    });
  }
};

}  // namespace

FLATRUN_OP(REAL, ComplexToReal{ComplexToReal::kReal});
FLATRUN_OP(IMAG, ComplexToReal{ComplexToReal::kImaginary});
FLATRUN_OP(COMPLEX_ABS, ComplexToReal{ComplexToReal::kMagnitude});
FLATRUN_CUSTOM_OP(FlexAngle, ComplexToReal{ComplexToReal::kAngle});
FLATRUN_CUSTOM_OP(FlexComplex, MakeComplex{});

}  // namespace flatrun
