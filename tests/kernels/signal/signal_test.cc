#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

OpOptions Framing(int window, int stride, bool squared = false) {
  return CustomMap({{"window_size", window}, {"stride", stride}, {"magnitude_squared", squared}});
}

OpOptions Bands(int upper, int bands, int coefficients) {
  return CustomMap({{"lower_frequency_limit", 0},
                    {"upper_frequency_limit", upper},
                    {"filterbank_channel_count", bands},
                    {"dct_coefficient_count", coefficients}});
}

const Literal kSquare = F32({2, 2}, {1, 2, 3, 4});
// With bins 700 Hz apart, 1 + f / 700 doubles at bins 1, 3 and 7: two triangles peak at 1 and 3.
const Literal kPowers = F32({1, 1, 8}, {99, 9, 0, 4, 0, 0, 0, 99}), kRate = I32({1}, {9800});
const double kLog2 = std::log(2), kLog3 = std::log(3), kRoot2 = std::numbers::sqrt2;

// clang-format off
const OpCases kSignal("Signal", {
    {"Rfft2d", "RFFT2D", {}, {kSquare, I32({2}, {2, 2})}, C64({2, 2}, {10, 0, -2, 0, -4, 0, 0, 0})},
    {"CutsRowsAndPadsColumns", "RFFT2D", {}, {kSquare, I32({2}, {1, 4})},
     C64({1, 3}, {3, 0, 1, -2, -1, 0})},
    {"PadsRowsOfABatch", "FlexRFFT2D", {}, {F32({2, 1, 2}, {1, 2, 3, 4}), I32({2}, {2, 1})},
     C64({2, 2, 1}, {1, 0, 1, 0, 3, 0, 3, 0})},
    {"EmptyBatch", "RFFT2D", {}, {F32({0, 2, 2}), I32({2}, {2, 1 << 29})},
     C64({0, 2, (1 << 28) + 1})},
    {"InversePads", "FlexIRFFT", {}, {C64({2, 1}, {8, 5, 4, 0}), I32({1}, {4})},
     F32({2, 4}, {2, 2, 2, 2, 1, 1, 1, 1})},
    {"ZeroLength", "RFFT2D", {}, {kSquare, I32({2}, {2, 0})}, Fails("holds 0")},
    {"OneAxis", "RFFT2D", {}, {F32({4}), I32({2}, {2, 2})}, Fails("last 2 axes")},

    // The window of 4 is 0, 0.5, 1, 0.5.
    {"Spectrogram", "AudioSpectrogram", Framing(4, 2), {F32({6, 1}, {9, 2, 1, 2, 0, 0})},
     F32({1, 2, 3}, {3, 1, 1, 1, 1, 1})},
    {"SquaredStereo", "AudioSpectrogram", Framing(2, 9, true), {F32({2, 2}, {9, 9, 2, 3})},
     F32({2, 1, 2}, {4, 4, 9, 9})},
    {"WindowIsPadded", "AudioSpectrogram", Framing(3, 1), {F32({3, 1}, {9, 4, 0})},
     F32({1, 1, 3}, {3, 3, 3})},
    {"NoFrames", "AudioSpectrogram", Framing(INT32_MAX, 1), {F32({3, 1})},
     F32({1, 0, (1 << 30) + 1})},
    {"NoStride", "AudioSpectrogram", Framing(4, 0), {kSquare}, Fails("stride 0")},

    {"Mfcc", "Mfcc", Bands(4900, 2, 2), {kPowers, kRate},
     F32({1, 1, 2}, {kLog3 + kLog2, (kLog3 - kLog2) / kRoot2}).Within(1e-5)},
    {"Silence", "Mfcc", Bands(4900, 2, 1), {F32({1, 1, 8}), kRate},
     F32({1, 1, 1}, {2 * std::log(1e-12)})},
    {"AboveNyquist", "Mfcc", Bands(9000, 2, 2), {kPowers, kRate}, Fails("half of the sample rate")},
    {"TooManyCoefficients", "Mfcc", Bands(4900, 2, 3), {kPowers, kRate}, Fails("not in [1, 2]")},
    {"NoRate", "Mfcc", Bands(4900, 2, 2), {kPowers, I32({1}, {0})}, Fails("positive")},
});
// clang-format on

TEST(Fourier, MatchesTheDefinitionAtAnyLength) {
  for (const int n : {1, 2, 3, 8, 12, 30, 49, 64, 97, 128, 400}) {
    SCOPED_TRACE(n);
    Numbers signal, spectrum(2 * (n / 2 + 1));
    for (int j = 0; j < n; ++j) {
      signal.push_back((j * j + 3) % 7 - 2);
      for (int k = 0; k <= n / 2; ++k) {
        spectrum[2 * k] += signal[j] * std::cos(2 * std::numbers::pi * j * k / n);
        spectrum[2 * k + 1] -= signal[j] * std::sin(2 * std::numbers::pi * j * k / n);
      }
    }
    const Literal reals = F64({n}, signal).Within(1e-9), length = I32({1}, {1.0 * n});
    const Literal bins = Of(Type::kComplex128, {n / 2 + 1}, spectrum).Within(1e-9);
    ExpectOp({"", "FlexRFFT", {}, {reals, length}, bins});
    ExpectOp({"", "FlexIRFFT", {}, {bins, length}, reals});
  }
}

}  // namespace
}  // namespace flatrun::test
