// A bank of FIR filters, which the sound helpers use to resample, to take a short-time Fourier
// transform, and to sum it into mel bands. js/helpers/sound/filter-bank.ts declares the other side.
#include "wasm/helpers/vector.h"

namespace flatrun::helpers {
namespace {

// Independent sums, so that an addition does not wait for the one before it.
constexpr int kSums = 4;

// `length` is a multiple of kSums * kLanes.
[[gnu::always_inline]] inline float Dot(const float* a, const float* b, int length) {
  F32x4 sums[kSums] = {};
  for (const float* end = a + length; a < end; a += kSums * kLanes, b += kSums * kLanes) {
#pragma unroll
    for (int i = 0; i < kSums; ++i) {
      sums[i] += Load(a + i * kLanes) * Load(b + i * kLanes);
    }
  }
  return SumOfLanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

}  // namespace

// One output of a frame: a row of weights, and where in the frame it starts to read.
struct Channel {
  int row, start;
};

// Frames are `hop` samples apart, and each gives one output for each channel, until `count` are
// made.
[[clang::export_name("filter")]]
void Filter(const float* signal, int hop, const float* weights, int taps, const Channel* channels,
            int channel_count, float* outputs, int count) {
  for (int i = 0, at = 0; i < count; ++i) {
    outputs[i] = Dot(signal + channels[at].start, weights + channels[at].row * taps, taps);
    if (++at < channel_count) continue;
    at = 0;
    signal += hop;
  }
}

}  // namespace flatrun::helpers
