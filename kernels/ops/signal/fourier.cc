// Fourier transforms of real signals, which are first cut or padded with zeros to fft_length.

#include "kernels/ops/signal/fourier.h"

#include <algorithm>
#include <cstring>

#include "kernels/ops/op.h"
#include "kernels/ops/signal/fft.h"

namespace flatrun {
namespace {

Status CheckLengths(const Tensor& input, const Tensor& lengths, int axes) {
  if (input.rank() < axes || lengths.count() != axes) {
    return Invalid("fft_length {} must give the last {} axes of {}", lengths, axes, input);
  }
  for (int i = 0; i < axes; ++i) {
    if (lengths.IndexAt(i) < 1)
      return Invalid("fft_length {} holds {}", lengths, lengths.IndexAt(i));
  }
  return Ok();
}

// Over the last one or two axes. Of the last, it keeps the first fft_length / 2 + 1 frequencies.
struct RealFft {
  static constexpr Signature kSignature = {{{{"input", {Type::kFloat32, Type::kFloat64}},
                                             {"fft_length", Type::kInt32, kReadInPrepare}}}};
  int axes;
  RealFftGeometry geometry;
  Fft across, down;

  const RealFftGeometry* description() const { return &geometry; }

  Status Prepare(OpContext& op) {
    const auto [input, lengths] = op.inputs<2>();
    FLATRUN_TRY(CheckLengths(input, lengths, axes));
    const Dims sizes(lengths.data<int32_t>(), axes);
    geometry = {.height = axes == 2 ? input.dim(input.rank() - 2) : 1,
                .width = input.dims().back(),
                .rows = axes == 2 ? sizes[0] : 1,
                .length = sizes.back()};
    const Type type = input.type() == Type::kFloat32 ? Type::kComplex64 : Type::kComplex128;
    FLATRUN_TRY(op.SetOutput(
        0, type,
        {input.dims().first(input.rank() - axes), sizes.first(axes - 1), geometry.bins()}));
    if (op.output(0).count() == 0) return Ok();
    FLATRUN_TRY(across.Plan(op.allocator(), geometry.length));
    FLATRUN_TRY(down.Plan(op.allocator(), geometry.rows));
    op.RequestScratch(sizeof(Complex) *
                      (geometry.rows * geometry.bins() + across.work_size() + down.work_size()));
    return Ok();
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    Tensor& output = op.output(0);
    const auto [height, width, rows, length] = geometry;
    const int bins = geometry.bins(), plane_size = rows * bins;
    Pacer pacer(op);
    for (int index = 0; index * plane_size < output.count(); ++index) {
      Complex *plane = op.scratch<Complex>(), *work = plane + plane_size;
      for (int row = 0; row < rows; ++row) {
        std::memset(work, 0, length * sizeof(double));
        const int samples = row < height ? std::min(width, length) : 0;
        Widen(Domain::kDouble, input, (index * height + row) * width, samples, work);
        FLATRUN_TRY(across.TransformReal(work, pacer));
        std::copy_n(work, bins, plane + row * bins);
      }
      if (rows > 1) FLATRUN_TRY(TransformColumns(plane, work, pacer));
      Narrow(Domain::kComplex, output, index * plane_size, plane_size, plane);
    }
    return Ok();
  }

  Status TransformColumns(Complex* plane, Complex* work, Pacer& pacer) const {
    const int rows = geometry.rows, columns = geometry.bins();
    for (int column = 0; column < columns; ++column) {
      for (int row = 0; row < rows; ++row) work[row] = plane[row * columns + column];
      FLATRUN_TRY(down.Transform(work, pacer));
      for (int row = 0; row < rows; ++row) plane[row * columns + column] = work[row];
    }
    return Ok();
  }
};

// Along the last axis, x = the real part of FFT(conjugate of the whole spectrum) / n.
struct InverseRealFft {
  static constexpr Signature kSignature = {
      {{{"input", kComplexTypes}, {"fft_length", Type::kInt32, kReadInPrepare}}}};
  Fft fft;

  Status Prepare(OpContext& op) {
    const auto [input, lengths] = op.inputs<2>();
    FLATRUN_TRY(CheckLengths(input, lengths, 1));
    const int length = *lengths.data<int32_t>();
    const Type type = input.type() == Type::kComplex64 ? Type::kFloat32 : Type::kFloat64;
    FLATRUN_TRY(op.SetOutput(0, type, {input.dims().first(input.rank() - 1), length}));
    if (op.output(0).count() == 0) return Ok();
    FLATRUN_TRY(fft.Plan(op.allocator(), length));
    op.RequestScratch(sizeof(Complex) * fft.work_size());
    return Ok();
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    Tensor& output = op.output(0);
    const int n = fft.length(), width = input.dims().back(), given = std::min(width, n / 2 + 1);
    Complex* work = op.scratch<Complex>();
    auto* reals = op.scratch<double>();
    Pacer pacer(op);
    for (int row = 0; row * n < output.count(); ++row) {
      std::memset(work, 0, n * sizeof(Complex));
      Widen(Domain::kComplex, input, row * width, given, work);
      for (int k = 1; k < n - k; ++k) {
        work[n - k] = work[k];
        work[k] = Conjugate(work[k]);
      }
      FLATRUN_TRY(fft.Transform(work, pacer));
      for (int j = 0; j < n; ++j) reals[j] = reals[2 * j] / n;
      Narrow(Domain::kDouble, output, row * n, n, reals);
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(RFFT2D, RealFft{.axes = 2});
FLATRUN_CUSTOM_OP(FlexRFFT, RealFft{.axes = 1});
FLATRUN_CUSTOM_OP(FlexIRFFT, InverseRealFft{});

}  // namespace flatrun
