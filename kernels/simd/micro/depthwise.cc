#include "kernels/simd/micro/depthwise.h"

#include <algorithm>
#include <array>

#include "core/base/allocator.h"
#include "kernels/simd/micro/tile.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

// Computes kOutputs pixels, `out_step` bytes apart, a vector of channels at a time. For each row of
// taps it calls add_row(tile, input at those channels, weights).
template <int kOutputs, typename AddRow>
FLATRUN_INLINE void ForChannels(const DepthwiseArgs& args, const std::byte* in, std::byte* out,
                                size_t out_step, int taps, AddRow add_row) {
  const size_t element_size = args.finish.element_size();
  const int row_floats = taps * kLanes, last = LastVectorOf(args.channels);
  const int first_float = kLanes + args.first_tap_row * row_floats;
  const int end_float = first_float + args.tap_rows * row_floats;
  const float* group = args.weights;
  for (int channel = 0;; channel = std::min(channel + kLanes, last)) {
    Tile<kOutputs, 1> tile;
    tile.template ForEachWith<VecF32>(group, [](VecF32& x, VecF32 bias) { x = bias; });
    const std::byte* row = in + channel * sizeof(float);
    const float* weights = group + first_float;
    do {
      add_row(tile, Opaque(row), weights);
      row += args.in_step;
      weights += row_floats;
    } while (weights != group + end_float);
    FinishQuads(tile, args.finish, channel, args.channels, out + channel * element_size, out_step);
    if (channel == last) return;
    group += args.group_vectors * kLanes;
  }
}

// Neighbouring outputs share their loads: each input pixel is read once, and added to every output
// that it reaches. Only pixels [begin, end) are not padding.
template <int kTaps, int kStride, int kOutputs>
FLATRUN_INLINE void AddSharedRow(Tile<kOutputs, 1>& tile, const std::byte* in, size_t step,
                                 int begin, int end, const float* weights) {
  constexpr int kPixels = (kOutputs - 1) * kStride + kTaps;
  VecF32 taps[kTaps];
  FLATRUN_UNROLL for (int t = 0; t < kTaps; ++t) taps[t] = Load(weights + t * kLanes);
  const auto add = [&](int j, const std::byte* pixel) {
    const VecF32 x = Load(pixel);
    FLATRUN_UNROLL for (int t = 0; t < kTaps; ++t) {
      const int o = (j - t) / kStride;
      if (j >= t && (j - t) % kStride == 0 && o < kOutputs) {
        tile.at[o][0] = MulAdd(x, taps[t], tile.at[o][0]);
      }
    }
  };
  // A test on every pixel, though most cannot fail, keeps the compiler from holding a whole
  // filter's width of them in registers. Three do fit, if no test follows them.
  if constexpr (kTaps == 3) {
    if (begin <= 0) add(0, in);
    if (end >= kPixels) add(kPixels - 1, in + (kPixels - 1) * step);
    FLATRUN_UNROLL for (int j = 1; j < kPixels - 1; ++j) add(j, in += step);
  } else {
    FLATRUN_UNROLL for (int j = 0; j < kPixels; ++j, in += step) {
      if (j < kTaps / 2 && j < begin) continue;
      if (j >= kTaps / 2 && j >= end) return;
      add(j, in);
    }
  }
}

// With a dilation of d, every d-th output makes up a row of its own that has none.
template <int kTaps, int kStride, int kOutputs>
[[gnu::noinline]] void SharingKernel(const DepthwiseArgs& __restrict args) {
  const Window& columns = args.columns;
  const int apart = columns.dilation;
  const ptrdiff_t in_pixel = args.channels * sizeof(float);
  const size_t out_pixel = args.channels * args.finish.element_size();
  const size_t step = in_pixel * apart;
  for (int phase = 0; phase < apart; ++phase) {
    const int start = phase - columns.before;
    int begin = -start, end = columns.input - start, outputs = columns.output;
    if (apart > 1) {
      begin = DivideUp(begin, apart);
      end = DivideUp(end, apart);
      outputs = DivideUp(outputs - phase, apart);
    }
    for (int x = 0;; x = std::min(x + kOutputs, outputs - kOutputs)) {
      const int first = x * kStride;
      ForChannels<kOutputs>(args, args.in + (start + first * apart) * in_pixel,
                            args.out + (phase + x * apart) * out_pixel, out_pixel * apart, kTaps,
                            [&](auto& tile, const std::byte* in, const float* weights) {
                              AddSharedRow<kTaps, kStride>(tile, in, step, begin - first,
                                                           end - first, weights);
                            });
      if (x + kOutputs == outputs) break;
    }
  }
}

template <int kOutputs>
[[gnu::noinline]] void AnyTaps(const DepthwiseArgs& args, int x, int first_tap, int end_tap) {
  const Window& columns = args.columns;
  const size_t in_pixel = args.channels * sizeof(float);
  const size_t out_pixel = args.channels * args.finish.element_size();
  const size_t tap_step = columns.dilation * in_pixel, output_step = columns.stride * in_pixel;
  const auto offset =
      static_cast<ptrdiff_t>((columns.Start(x) + first_tap * columns.dilation) * in_pixel);
  ForChannels<kOutputs>(args, args.in + offset, args.out + x * out_pixel, out_pixel, columns.taps,
                        [&](auto& tile, const std::byte* in, const float* weights) {
                          size_t at = 0;
                          for (int t = first_tap; t < end_tap; ++t, at += tap_step) {
                            const VecF32 tap = Load(weights + t * kLanes);
                            tile.ForEach([&](VecF32& sum, int o, int) {
                              sum = MulAdd(Load(in + at + o * output_step), tap, sum);
                            });
                          }
                        });
}

void AnyKernel(const DepthwiseArgs& args) {
  constexpr int kOutputs = 4;
  const Window& columns = args.columns;
  for (int x = 0; x < columns.output;) {
    if (x + kOutputs <= columns.output && columns.Start(x) >= 0 &&
        columns.Start(x + kOutputs - 1) + columns.Span() <= columns.input) {
      AnyTaps<kOutputs>(args, x, 0, columns.taps);
      x += kOutputs;
    } else {
      AnyTaps<1>(args, x, columns.FirstTap(x), columns.EndTap(x));
      ++x;
    }
  }
}

struct Choice {
  int taps, stride, outputs;
  DepthwiseKernel kernel;
};

template <int kTaps, int kStride, int kOutputs>
constexpr Choice kChoice = {kTaps, kStride, kOutputs, SharingKernel<kTaps, kStride, kOutputs>};

constexpr std::array kChoices = {
    kChoice<3, 1, 8>, kChoice<3, 1, 7>, kChoice<3, 1, 4>, kChoice<3, 2, 8>, kChoice<3, 2, 7>,
    kChoice<3, 2, 4>, kChoice<5, 1, 8>, kChoice<5, 1, 7>, kChoice<5, 1, 6>, kChoice<5, 1, 4>,
    kChoice<5, 2, 7>, kChoice<5, 2, 6>, kChoice<5, 2, 4>, kChoice<7, 1, 4>,
};

}  // namespace

void DepthwisePaddingRow(const DepthwiseArgs& args) {
  DepthwiseArgs one_row = args;
  one_row.first_tap_row = 0;
  one_row.tap_rows = 1;
  for (int x = 0; x < args.columns.output; ++x) AnyTaps<1>(one_row, x, 0, 0);
}

DepthwiseKernel ChooseDepthwise(const Window& columns) {
  const int reach = columns.taps / 2 * columns.dilation;
  const int after = columns.Start(columns.output - 1) + columns.Span() - columns.input;
  if (columns.before > reach || after > reach || (columns.dilation > 1 && columns.stride > 1)) {
    return AnyKernel;
  }
  const int outputs = columns.output / columns.dilation;
  DepthwiseKernel best = AnyKernel;
  int64_t least_work = INT64_MAX;
  for (const Choice& choice : kChoices) {
    if (choice.taps != columns.taps || choice.stride != columns.stride) continue;
    // A tile costs about two outputs more than it computes.
    const int64_t work = int64_t{(outputs - 1) / choice.outputs + 1} * (choice.outputs + 2);
    if (choice.outputs > outputs || work >= least_work) continue;
    least_work = work;
    best = choice.kernel;
  }
  return best;
}

}  // namespace flatrun::simd::FLATRUN_ISA
