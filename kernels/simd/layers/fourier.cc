// The real FFT of many frames, as a spectrogram has it.

#include "kernels/ops/signal/fourier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/target.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {
namespace {

// With fewer frames most lanes would be idle, and with longer ones they would leave the cache.
constexpr int kLeastFrames = 4, kMostLength = 8192;

const RealFftGeometry& FftOf(const OpContext& op) {
  return *op.description().As<RealFftGeometry>();
}

const float* PackRoots(const OpContext& op, int length, Lowering& lowering) {
  struct Roots {
    int length;
  };
  const auto fill = [&](std::byte* bytes) {
    auto* const parts = reinterpret_cast<float*>(bytes);
    for (int k = 0; k < length / 2; ++k) {
      const double angle = -2 * std::numbers::pi * k / length;
      parts[2 * k] = static_cast<float>(std::cos(angle));
      parts[2 * k + 1] = static_cast<float>(std::sin(angle));
    }
    return Ok();
  };
  return reinterpret_cast<const float*>(
      lowering.Packed({lowering.SourceOf(op), Roots{length}}, 4ULL * length, fill));
}

// A row is one frame's spectrum.
class FourierLayer final : public Layer {
 public:
  FourierLayer(const OpContext& op, const RealFftGeometry& fft, Lowering& lowering)
      : args_{fft.length, std::min(fft.width, fft.length), size_t{1} * fft.height * fft.width,
              PackRoots(op, fft.length, lowering)} {
    rows = op.output(0).count() / fft.bins();
    row_bytes = 2 * sizeof(float) * fft.bins();
    inputs = {{lowering.Read(op.input(0)), args_.stride * sizeof(float)}};
    grain = CurrentTarget().lanes;
    cost = (4 + 5.0 * std::countr_zero<uint32_t>(fft.length) / grain) * fft.length * rows;
    scratch_bytes = sizeof(float) * grain * (fft.length + 2);
  }

  void Run(const Job& job) const override {
    for (int row = job.rows.begin; row < job.rows.end; row += grain) {
      CurrentTarget().TransformReals(args_, job.input<float>(0, row * inputs[0].row_bytes),
                                     std::min(grain, job.rows.end - row), job.scratch,
                                     job.output<float>(row * row_bytes));
    }
  }

 private:
  FourierArgs args_;
};

const char* DeclineFourier(const OpContext& op, const Subgraph& /*subgraph*/) {
  const RealFftGeometry& fft = FftOf(op);
  if (op.input(0).type() != Type::kFloat32) return "its types are not tuned";
  const bool fits = fft.rows == 1 && std::has_single_bit<uint32_t>(fft.length) && fft.length >= 4 &&
                    fft.length <= kMostLength;
  if (!fits) return "its fft_length is not tuned";
  return op.output(0).count() / fft.bins() < kLeastFrames ? "it has only a few frames" : nullptr;
}

void LowerFourier(const OpContext& op, Lowering& lowering) {
  const Tensor& output = op.output(0);
  lowering.Define(output, {lowering.Add<FourierLayer>(op, FftOf(op), lowering), OwnCoding(output)});
}

}  // namespace

const Rule kFourierRule = {DeclineFourier, LowerFourier};

}  // namespace flatrun::simd
