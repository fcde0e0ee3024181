// [samples, channels] -> [channels, frames, bins]: the spectrum of each frame under a Hann window.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/custom_options.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/op.h"
#include "kernels/ops/signal/fft.h"

namespace flatrun {
namespace {

struct Framing {
  int64_t window_size, stride;
  bool is_squared;
};

Result<Framing> ReadOptions(const Node& node) {
  FLATRUN_TRY_ASSIGN(const OptionValue options, ReadCustomOptions(node.custom_options));
  return Framing{options["window_size"].AsInt(), options["stride"].AsInt(),
                 options["magnitude_squared"].AsBool()};
}

Result<Framing> ReadAttributes(const Node& node) {
  FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(node));
  return Framing{attributes.Int("window_size"), attributes.Int("stride"),
                 attributes.Bool("magnitude_squared")};
}

struct Spectrogram {
  static constexpr Signature kSignature = {{{{"audio", Type::kFloat32}}}};
  Result<Framing> (*read)(const Node&);
  int window_size, stride;
  bool is_squared;
  Fft fft;
  Buffer window;

  Status Prepare(OpContext& op) {
    const Tensor& audio = op.input(0);
    FLATRUN_TRY(ExpectRank(audio, 2));
    FLATRUN_TRY_ASSIGN(const Framing framing, read(op.node()));
    window_size = static_cast<int>(std::clamp<int64_t>(framing.window_size, INT32_MIN, INT32_MAX));
    stride = static_cast<int>(std::clamp<int64_t>(framing.stride, INT32_MIN, INT32_MAX));
    is_squared = framing.is_squared;
    if (window_size < 2 || stride < 1) {
      return Invalid("window_size {} must be at least 2, and stride {} at least 1", window_size,
                     stride);
    }
    const uint32_t length = std::bit_ceil(static_cast<uint32_t>(window_size));
    const int frames = audio.dim(0) < window_size ? 0 : 1 + (audio.dim(0) - window_size) / stride;
    FLATRUN_TRY(op.SetOutput(0, Type::kFloat32, {audio.dim(1), frames, length / 2 + 1}));
    if (op.output(0).count() == 0) return Ok();
    FLATRUN_TRY(fft.Plan(op.allocator(), static_cast<int>(length)));
    op.RequestScratch(sizeof(Complex) * fft.work_size());
    if (window.size() > 0) return Ok();
    FLATRUN_TRY(window.Reserve(op.allocator(), uint64_t{sizeof(double)} * window_size));
    for (int i = 0; i < window_size; ++i) {
      window.data<double>()[i] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / window_size);
    }
    return Ok();
  }

  Status Run(OpContext& op) const {
    Tensor& output = op.output(0);
    const int channels = output.dim(0), frames = output.dim(1), bins = output.dim(2);
    const double* weights = window.data<double>();
    double* samples = op.scratch<double>();
    Complex* spectrum = op.scratch<Complex>();
    float* out = output.data<float>();
    Pacer pacer(op);
    for (int row = 0; row < channels * frames; ++row) {
      const float* in = op.input(0).data<float>() + row % frames * stride * channels + row / frames;
      for (int i = 0; i < window_size; ++i) samples[i] = in[i * channels] * weights[i];
      std::fill(samples + window_size, samples + fft.length(), 0);
      FLATRUN_TRY(fft.TransformReal(spectrum, pacer));
      for (int bin = 0; bin < bins; ++bin) {
        const Complex squares = spectrum[bin] * spectrum[bin];
        const auto power = static_cast<float>(squares.x + squares.y);
        *out++ = is_squared ? power : std::sqrt(power);
      }
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(AudioSpectrogram, Spectrogram{ReadOptions});
FLATRUN_CUSTOM_OP(FlexAudioSpectrogram, Spectrogram{ReadAttributes});

}  // namespace flatrun
