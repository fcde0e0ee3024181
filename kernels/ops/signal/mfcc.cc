// Mel-frequency cepstral coefficients of a squared spectrogram: the cosine transform of the
// logarithms of the magnitudes under triangles that are evenly spaced in mel.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/custom_options.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// In mel, but for a constant factor.
double Pitch(double hertz) { return std::log1p(hertz / 700); }

struct Filterbank {
  int64_t bands, coefficients;
  double lower, upper;  // In hertz.
};

// LiteRT reads the limits as integers.
Result<Filterbank> ReadOptions(const Node& node) {
  FLATRUN_TRY_ASSIGN(const OptionValue options, ReadCustomOptions(node.custom_options));
  return Filterbank{options["filterbank_channel_count"].AsInt(),
                    options["dct_coefficient_count"].AsInt(),
                    static_cast<double>(options["lower_frequency_limit"].AsInt()),
                    static_cast<double>(options["upper_frequency_limit"].AsInt())};
}

Result<Filterbank> ReadAttributes(const Node& node) {
  FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(node));
  return Filterbank{attributes.Int("filterbank_channel_count", 40),
                    attributes.Int("dct_coefficient_count", 13),
                    attributes.Float("lower_frequency_limit", 20),
                    attributes.Float("upper_frequency_limit", 4000)};
}

struct Mfcc {
  static constexpr Signature kSignature = {
      {{{"spectrogram", Type::kFloat32}, {"sample_rate", Type::kInt32, kReadInPrepare}}}};
  Result<Filterbank> (*read)(const Node&);
  int bands, coefficients, first_bin, used_bins;
  Buffer places;   // Of each used bin: triangle t peaks at t + 1, and is 0 from 1 away.
  Buffer cosines;  // [coefficients, bands]

  Status Prepare(OpContext& op) {
    const auto [spectrogram, rate] = op.inputs<2>();
    FLATRUN_TRY(ExpectRank(spectrogram, 3));
    if (spectrogram.dim(2) < 2) return Invalid("{} must have 2 bins or more", spectrogram);
    if (rate.count() != 1 || rate.IndexAt(0) < 1) {
      return Invalid("sample_rate {} must hold one positive value", rate);
    }
    FLATRUN_TRY_ASSIGN(const Filterbank bank, read(op.node()));
    if (bank.coefficients < 1 || bank.coefficients > bank.bands) {
      return Invalid("dct_coefficient_count {} is not in [1, {}]", bank.coefficients, bank.bands);
    }
    FLATRUN_TRY(Shape{bank.coefficients, bank.bands, sizeof(double)}.Check());
    bands = static_cast<int>(bank.bands);
    coefficients = static_cast<int>(bank.coefficients);
    FLATRUN_TRY(op.SetOutput(0, Type::kFloat32, {spectrogram.dims().first(2), coefficients}));
    if (op.output(0).count() == 0) return Ok();
    op.RequestScratch(sizeof(double) * (bands + uint64_t{2}));
    FLATRUN_TRY(PlaceBins(op, bank.lower, bank.upper));
    return cosines.size() > 0 ? Ok() : FillCosines(op);
  }

  Status PlaceBins(const OpContext& op, double lower, double upper) {
    const int bins = op.input(0).dim(2), rate = *op.input(1).data<int32_t>();
    const double hertz_per_bin = 0.5 * rate / (bins - 1);
    if (!(lower >= 0 && upper > lower) || upper / hertz_per_bin >= bins) {
      return Invalid("[{}, {}] Hz is no range within half of the sample rate {}", lower, upper,
                     rate);
    }
    first_bin = static_cast<int>(1.5 + lower / hertz_per_bin);
    used_bins = std::max(static_cast<int>(upper / hertz_per_bin) + 1 - first_bin, 0);
    FLATRUN_TRY(places.Reserve(op.allocator(), uint64_t{sizeof(double)} * used_bins));
    const double lowest = Pitch(lower), spacing = (Pitch(upper) - lowest) / (bands + 1);
    for (int i = 0; i < used_bins; ++i) {
      places.data<double>()[i] = (Pitch((first_bin + i) * hertz_per_bin) - lowest) / spacing;
    }
    return Ok();
  }

  Status FillCosines(const OpContext& op) {
    FLATRUN_TRY(cosines.Reserve(op.allocator(), sizeof(double) * coefficients * bands));
    double* out = cosines.data<double>();
    for (int k = 0; k < coefficients; ++k) {
      for (int band = 0; band < bands; ++band) {
        *out++ = std::sqrt(2.0 / bands) * std::cos(std::numbers::pi / bands * k * (band + 0.5));
      }
    }
    return Ok();
  }

  Status Run(OpContext& op) const {
    const Tensor& spectrogram = op.input(0);
    Tensor& output = op.output(0);
    float* out = output.data<float>();
    Pacer pacer(op);
    for (int frame = 0; frame < output.dim(0) * output.dim(1); ++frame) {
      // One more at each end takes what falls outside the first and the last triangle.
      const std::span sums(op.scratch<double>(), bands + 2);
      std::ranges::fill(sums, 0);
      const float* powers = spectrogram.data<float>() + frame * spectrogram.dim(2);
      for (int i = 0; i < used_bins; ++i) {
        const double place = places.data<double>()[i];
        const double magnitude = std::sqrt(double{powers[first_bin + i]});
        const int below = std::min(static_cast<int>(place), bands);
        sums[below] += magnitude * (below + 1 - place);
        sums[below + 1] += magnitude * (place - below);
      }
      for (double& sum : sums) sum = std::log(std::max(static_cast<float>(sum), 1e-12F));
      const double* cosine = cosines.data<double>();
      for (int k = 0; k < coefficients; ++k) {
        double total = 0;
        for (const double level : sums.subspan(1, bands)) total += level * *cosine++;
        *out++ = static_cast<float>(total);
      }
      FLATRUN_TRY(pacer.Spend(used_bins + coefficients * bands));
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(Mfcc, Mfcc{ReadOptions});
FLATRUN_CUSTOM_OP(FlexMfcc, Mfcc{ReadAttributes});

}  // namespace flatrun
