#include "kernels/simd/micro/winograd.h"

#include <algorithm>
#include <array>

#include "kernels/simd/micro/tile.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

template <size_t kCount, typename V = VecF32>
using Line = std::array<V, kCount>;

// In variables, for the reason given at TileConstants.
struct Factors {
  VecF32 two, four, eight, minus_two, minus_four, minus_five;
};
const volatile Factors kFactors = {VecF32{} + 2, VecF32{} + 4, VecF32{} + 8,
                                   VecF32{} - 2, VecF32{} - 4, VecF32{} - 5};

template <typename V>
FLATRUN_INLINE Line<4, V> TransformInput(const Line<4, V>& d) {
  return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
}

FLATRUN_INLINE Line<6> TransformInput(const Line<6>& d) {
  const VecF32 minus_four = kFactors.minus_four, minus_five = kFactors.minus_five;
  const VecF32 four = kFactors.four;
  const VecF32 even_one = MulAdd(d[2], minus_four, d[4]), odd_one = MulAdd(d[1], minus_four, d[3]);
  const VecF32 even_two = d[4] - d[2], odd_two = d[3] - d[1];
  return {MulAdd(d[0], four, MulAdd(d[2], minus_five, d[4])),
          even_one + odd_one,
          even_one - odd_one,
          MulAdd(odd_two, kFactors.two, even_two),
          MulAdd(odd_two, kFactors.minus_two, even_two),
          MulAdd(d[1], four, MulAdd(d[3], minus_five, d[5]))};
}

FLATRUN_INLINE Line<2> TransformOutput(const Line<4>& m) {
  return {m[0] + m[1] + m[2], m[1] - m[2] - m[3]};
}

FLATRUN_INLINE Line<4> TransformOutput(const Line<6>& m) {
  const VecF32 even_one = m[1] + m[2], odd_one = m[1] - m[2];
  const VecF32 even_two = m[3] + m[4], odd_two = m[3] - m[4];
  return {m[0] + even_one + even_two, MulAdd(odd_two, kFactors.two, odd_one),
          MulAdd(even_two, kFactors.four, even_one),
          MulAdd(odd_two, kFactors.eight, odd_one) + m[5]};
}

template <int kPoints>
FLATRUN_INLINE Line<kPoints> TransformTaps(const Line<3>& g) {
  const VecF32 ends = g[0] + g[2];
  if constexpr (kPoints == 4) {
    return {g[0], (ends + g[1]) * 0.5F, (ends - g[1]) * 0.5F, g[2]};
  } else {
    const VecF32 even = g[0] * (1.0F / 24) + g[2] * (1.0F / 6), odd = g[1] * (1.0F / 12);
    return {g[0] * 0.25F,
            (ends + g[1]) * (-1.0F / 6),
            (ends - g[1]) * (-1.0F / 6),
            even + odd,
            even - odd,
            g[2]};
  }
}

// Twice the float transform. Down and across, that makes kInt16FilterGain.
template <int kPoints>
FLATRUN_INLINE Line<kPoints, VecI16> TransformTaps(const Line<3, VecI16>& g) {
  const VecI16 ends = g[0] + g[2];
  return {g[0] + g[0], ends + g[1], ends - g[1], g[2] + g[2]};
}

// Applies a transform from kIn to kOut values down the columns and then along the rows, for each
// vector of channels. The last is moved back to end at the last channel.
template <typename V, int kIn, int kOut, typename Read, typename Transform, typename Write>
FLATRUN_INLINE void Transform2D(int channels, Read read, Transform transform, Write write) {
  // Unrolling is worth its download only for int16, whose filters are transformed in every run.
  constexpr int kUnroll = std::is_same_v<V, VecI16> ? 4 : 1;
  const int last = channels - kCountOf<V>;
  for (int channel = 0;; channel = std::min(channel + kCountOf<V>, last)) {
    std::array<Line<kIn, V>, kOut> halfway;
    _Pragma("GCC unroll kUnroll") for (int x = 0; x < kIn; ++x) {
      Line<kIn, V> column;
      FLATRUN_UNROLL for (int y = 0; y < kIn; ++y) column[y] = read(y, x, channel);
      const Line<kOut, V> result = transform(column);
      FLATRUN_UNROLL for (int y = 0; y < kOut; ++y) halfway[y][x] = result[y];
    }
    _Pragma("GCC unroll kUnroll") for (int y = 0; y < kOut; ++y) {
      write(y, channel, transform(halfway[y]));
    }
    if (channel == last) return;
  }
}

template <typename T>
using VectorOf = Vector<T, sizeof(VecF32) / sizeof(T)>;

template <int kPoints, typename T>
FLATRUN_INLINE auto PointWriter(std::byte* points, size_t stride) {
  return [=](int y, int channel, const auto& row) {
    std::byte* to = points + y * kPoints * stride + channel * sizeof(T);
    FLATRUN_UNROLL for (int x = 0; x < kPoints; ++x) Store(to + x * stride, row[x]);
  };
}

template <int kPoints, typename T>
void Weights(const std::byte* taps, int channels, std::byte* points, size_t point_stride) {
  using V = VectorOf<T>;
  Transform2D<V, 3, kPoints>(
      channels,
      [&](int y, int x, int c) { return Load<V>(taps + ((y * 3 + x) * channels + c) * sizeof(T)); },
      [](const Line<3, V>& line) { return TransformTaps<kPoints>(line); },
      PointWriter<kPoints, T>(points, point_stride));
}

template <int kPoints, typename T>
void Input(const std::byte* const* pixels, int channels, std::byte* points, size_t point_stride) {
  using V = VectorOf<T>;
  Transform2D<V, kPoints, kPoints>(
      channels,
      [&](int y, int x, int c) { return Load<V>((pixels + x)[y * kPoints] + c * sizeof(T)); },
      [](const Line<kPoints, V>& line) { return TransformInput(line); },
      PointWriter<kPoints, T>(points, point_stride));
}

template <int kPoints>
void Output(const std::byte* points, size_t point_stride, int channels, const float* bias,
            const float* const* residuals, const Finish& finish, std::byte* const* pixels) {
  constexpr int kSide = kPoints - 2;
  const size_t element_size = finish.element_size();
  const auto read = [&](int y, int x, int c) {
    return Load(points + (y * kPoints + x) * point_stride + c * sizeof(float));
  };
  const auto write = [&](int y, int c, const Line<kSide>& row) {
    FLATRUN_UNROLL for (int x = 0; x < kSide; ++x) {
      std::byte* const pixel = (pixels + y * kSide)[x];
      if (pixel == nullptr) return;
      Tile<1, 1> tile = {{{row[x] + Load(bias + c)}}};
      if (residuals != nullptr) tile.at[0][0] += Load((residuals + y * kSide)[x] + c);
      FinishTile(tile, finish, c, pixel + c * element_size, 0);
    }
  };
  Transform2D<VecF32, kPoints, kSide>(
      channels, read, [](const Line<kPoints>& line) { return TransformOutput(line); }, write);
}

template <int kPoints, typename T = float>
constexpr WinogradKernels kKernels = {Weights<kPoints, T>, Input<kPoints, T>, Output<kPoints>};

}  // namespace

const WinogradKernels& WinogradFor(int m, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::kDotInt16) return kKernels<4, int16_t>;
  return m == 2 ? kKernels<4> : kKernels<6>;
}

}  // namespace flatrun::simd::FLATRUN_ISA
