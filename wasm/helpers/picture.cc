// Resizes and normalises a picture for `imageToTensor`. The filter is bilinear, and widens when it
// shrinks so that every pixel counts. js/helpers/resample.ts declares the other side.
#include <algorithm>
#include <array>
#include <bit>

#include "wasm/helpers/vector.h"

// The memory lasts until the export returns. The host throws if there is none.
[[clang::import_module("host"), clang::import_name("allocate")]] void* HostAllocate(double bytes);
[[clang::import_module("host"), clang::import_name("copy_rows")]] void HostCopyRows(void* to,
                                                                                    int first,
                                                                                    int count);

namespace flatrun::helpers {

// What the fourth of four channels means.
enum class Alpha { kIgnored, kKept, kOverBackground };

// `count` pixels of the tensor span `extent` from `start`, both as fractions of `size` pixels.
struct Axis {
  double size, start, extent, count;
};

struct Colours {
  F32x4 background, mean, deviation;
};

namespace {

using Quad = std::array<F32x4, 4>;

constexpr int kQuadValues = 16;
constexpr int kAlpha = 3;
// The shares of red, green and blue in grey, by ITU-R BT.601.
constexpr F32x4 kLuma = {0.299f, 0.587f, 0.114f, 0};

// One pixel of the tensor is a weighted sum of a run of pixels. Outside the picture that is empty.
struct Taps {
  int first, count;
  const float* weights;
};

// The taps of each pixel along an axis. None has more than `most`.
struct Filter {
  const Taps* taps;
  int most;
};

// It has spare values at its end, because vector loads read past it.
template <typename T>
[[gnu::always_inline]] inline T* Allocate(double count) {
  return static_cast<T*>(HostAllocate((count + kQuadValues) * sizeof(T)));
}

[[gnu::noinline]] Filter FilterAlong(const Axis& axis) {
  const double step = axis.extent * axis.size / axis.count;
  const double radius = __builtin_wasm_max_f64(step, 1);
  Taps* taps = Allocate<Taps>(axis.count);
  // A pixel of the picture is under two triangles, or a triangle is over two pixels.
  float* weights = Allocate<float>(4 * (axis.size + axis.count));
  int most = 0;
  for (int i = 0; i < axis.count; ++i) {
    const double centre = axis.start * axis.size + (i + 0.5) * step;
    const bool is_inside = centre >= 0 && centre <= axis.size;
    const double first = __builtin_wasm_max_f64(__builtin_floor(centre - radius + 0.5), 0);
    const double end = is_inside ? __builtin_wasm_min_f64(centre + radius - 0.5, axis.size) : 0;
    int count = 0;
    double total = 0;
    for (; first + count < end; ++count) {
      total += weights[count] = radius - __builtin_fabs(first + count + 0.5 - centre);
    }
    for (int tap = 0; tap < count; ++tap) weights[tap] /= total;
    taps[i] = {.first = static_cast<int>(first), .count = count, .weights = weights};
    weights += count;
    most = std::max(most, count);
  }
  return {.taps = taps, .most = most};
}

[[gnu::always_inline]] inline Quad Transposed(const Quad& x) {
  const auto interleave = [](F32x4 a, F32x4 b, F32x4& low, F32x4& high) {
    low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  };
  Quad half, whole;
  interleave(x[0], x[2], half[0], half[1]);
  interleave(x[1], x[3], half[2], half[3]);
  interleave(half[0], half[2], whole[0], whole[1]);
  interleave(half[1], half[3], whole[2], whole[3]);
  return whole;
}

// Vector i has values i, i + 4, i + 8 and i + 12: of RGBA, one channel of four pixels.
[[gnu::always_inline]] inline Quad LoadChannels(const uint8_t* from, bool is_float,
                                                I32x4 low_byte) {
  if (is_float) return Transposed({Load(from), Load(from + 16), Load(from + 32), Load(from + 48)});
  const auto words = std::bit_cast<I32x4>(Load(from));
  const auto channel = [](I32x4 bytes) { return __builtin_convertvector(bytes, F32x4); };
  return {channel(words & low_byte), channel(words >> 8 & low_byte),
          channel(words >> 16 & low_byte), channel(words >> 24 & low_byte)};
}

// The weighted sum of `rows`, each of `length` values. Laid over a background, each pixel is also
// weighted by its alpha, so that colours which are not seen do not bleed into their neighbours.
[[gnu::noinline]] void BlendRows(const uint8_t* rows, size_t length, size_t value_bytes,
                                 const Taps& taps, const F32x4* background, float* blend) {
  // V8 would build a constant vector anew at each use. And the compiler, if it knew that the values
  // are positive, would convert them as unsigned ones, which takes eight instructions on x64.
  const volatile int32_t low_byte = 255;
  const I32x4 mask = I32x4{} + low_byte;
  const F32x4 opaque = Splat(255);
  for (size_t at = 0; at < length; at += kQuadValues) {
    Quad sums{};
    const uint8_t* from = rows + at * value_bytes;
    for (int tap = 0; tap < taps.count; ++tap, from += length * value_bytes) {
      const Quad channels = LoadChannels(from, value_bytes > 1, mask);
      const F32x4 weight = Splat(taps.weights[tap]);
      const F32x4 alpha = weight * channels[kAlpha];
      const F32x4 share = background ? alpha : weight;
#pragma unroll
      for (int i = 0; i < kAlpha; ++i) sums[i] += share * channels[i];
      sums[kAlpha] += alpha;
    }
    if (background) {
#pragma unroll
      for (int i = 0; i < kAlpha; ++i) {
        sums[i] = (sums[i] + (opaque - sums[kAlpha]) * (*background)[i]) / opaque;
      }
    }
    const Quad values = Transposed(sums);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      __builtin_memcpy(blend + at + i * kLanes, &values[i], sizeof(F32x4));
    }
  }
}

// Lanes past `channels` hold the next pixel's values.
[[gnu::always_inline]] inline F32x4 BlendColumns(const float* blend, int channels,
                                                 const Taps& taps) {
  F32x4 sum{};
  const float* from = blend + taps.first * channels;
  for (int tap = 0; tap < taps.count; ++tap, from += channels) {
    sum += taps.weights[tap] * Load(from);
  }
  // Rounded weights do not sum to exactly 1, but a flat area has to keep its value.
  const F32x4 whole = __builtin_wasm_nearest_f32x4(sum);
  return __builtin_wasm_abs_f32x4(sum - whole) < 0x1p-12f ? whole : sum;
}

}  // namespace

// Gives the tensor's real values. `axes` are the horizontal one and the vertical one, and the
// picture's values are bytes or floats.
[[clang::export_name("resize")]]
float* Resize(const Axis* axes, const Colours* colours, int channels, int value_bytes, Alpha alpha,
              int tensor_channels, bool is_planar) {
  const int width = axes[0].count;
  const int height = axes[1].count;
  const size_t row_length = static_cast<size_t>(axes[0].size) * channels;
  const Filter across = FilterAlong(axes[0]);
  const Filter down = FilterAlong(axes[1]);
  auto* rows = Allocate<uint8_t>((1.0 * down.most * row_length + kQuadValues) * value_bytes);
  float* blend = Allocate<float>(row_length);
  float* tensor = Allocate<float>(width * height * tensor_channels);
  const int channel_stride = is_planar ? width * height : 1;
  const F32x4* background = alpha == Alpha::kOverBackground ? &colours->background : nullptr;

  float* to = tensor;
  for (int y = 0; y < height; ++y) {
    const Taps row_taps = down.taps[y];
    if (row_taps.count > 0) {
      HostCopyRows(rows, row_taps.first, row_taps.count);
      BlendRows(rows, row_length, value_bytes, row_taps, background, blend);
    }
    for (int x = 0; x < width; ++x, to += is_planar ? 1 : tensor_channels) {
      F32x4 pixel = colours->background;
      if (row_taps.count > 0 && across.taps[x].count > 0) {
        pixel = BlendColumns(blend, channels, across.taps[x]);
        if (channels == 1) pixel = Splat(pixel[0]);
        if (alpha != Alpha::kKept) pixel[kAlpha] = 255;
      }
      // As differences from red, a grey stays exactly what it is.
      if (tensor_channels == 1) pixel[0] += SumOfLanes(kLuma * (pixel - pixel[0]));
      pixel = (pixel - colours->mean) / colours->deviation;
#pragma unroll
      for (int i = 0; i < kLanes; ++i) {
        if (i < tensor_channels) to[i * channel_stride] = pixel[i];
      }
    }
  }
  return tensor;
}

}  // namespace flatrun::helpers
