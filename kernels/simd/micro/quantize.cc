#include "kernels/simd/micro/quantize.h"

#include <algorithm>

#include "kernels/simd/micro/stream.h"

namespace flatrun::simd {
namespace {

// The ranges of kLanes rows, one in each lane.
struct Ranges {
  F32x4 min, max;
};

FLATRUN_INLINE Ranges RangesOf(const float* const (&rows)[kLanes], size_t length) {
  F32x4 min[kLanes] = {}, max[kLanes] = {}, poison[kLanes] = {};
  const F32x4 zero = kTileConstants.zero;
  Sweep<1>(length, [&](size_t at, size_t, size_t lanes) {
    FLATRUN_UNROLL for (int r = 0; r < kLanes; ++r) {
      const F32x4 x = Within(lanes, Load(rows[r] + at));
      min[r] = Min(min[r], x);
      max[r] = Max(max[r], x);
      poison[r] = MulAdd(x, zero, poison[r]);
    }
  });
  Transpose(min[0], min[1], min[2], min[3]);
  Transpose(max[0], max[1], max[2], max[3]);
  Transpose(poison[0], poison[1], poison[2], poison[3]);
  return {Min(Min(min[0], min[1]), Min(min[2], min[3])),
          Max(Max(max[0], max[1]), Max(max[2], max[3])) +
              ((poison[0] + poison[1]) + (poison[2] + poison[3]))};
}

// Zeros, or numbers with a NaN among them, are all stored as the zero point.
FLATRUN_INLINE F32x4 InverseOf(F32x4 scale) { return scale > 1e-30F ? 1 / scale : F32x4{}; }

struct Terms {
  F32x4 scale, inverse;
  I32x4 zero;
};

FLATRUN_INLINE Terms TermsOf(Ranges ranges, const Levels& levels) {
  const auto [min, max] = ranges;
  const auto steps = static_cast<float>(levels.greatest - levels.least);
  const F32x4 scale = levels.is_int16 ? Max(max, -min) / (steps / 2) : max / steps - min / steps;
  const F32x4 inverse = InverseOf(scale);
  if (levels.is_int16) return {scale, inverse, I32x4{}};
  const I32x4 below = As<I32x4>(kRoundingBias - min * inverse) - As<int32_t>(kRoundingBias);
  return {scale, inverse, (below + levels.least) & (inverse != 0)};
}

// Writes whole vectors, so up to kLanes - 1 elements too many.
FLATRUN_INLINE void QuantizeVectors(const float* in, size_t count, float inverse, int zero,
                                    const Levels& levels, std::byte* out) {
  // Unsigned bytes are made as signed ones, and then flipped.
  const int middle = levels.least == 0 && !levels.is_int16 ? 128 : 0;
  const F32x4 factor = Splat(inverse), bias = kTileConstants.rounding_bias;
  const I32x4 offset = As<I32x4>(bias) - (zero - middle);
  const auto steps = [&](size_t at) {
    return As<I32x4>(MulAdd(Load(in + at), factor, bias)) - offset;
  };
  size_t at = 0;
  if (levels.is_int16) {
    for (; at + kLanes < count; at += 2 * kLanes)
      Store(out + 2 * at, Narrow(steps(at), steps(at + kLanes)));
    if (at < count) StoreLow64(out + 2 * at, As<U8x16>(Narrow(steps(at), I32x4{})));
    return;
  }
  const I8x16 least = I8x16{} + static_cast<int8_t>(levels.least - middle);
  const I8x16 flip = I8x16{} + static_cast<int8_t>(middle);
  const auto bytes = [&](I16x8 low, I16x8 high) {
    return As<U8x16>(__builtin_elementwise_max(Narrow(low, high), least) ^ flip);
  };
  for (; at + 3 * kLanes < count; at += 4 * kLanes) {
    Store(out + at, bytes(Narrow(steps(at), steps(at + kLanes)),
                          Narrow(steps(at + 2 * kLanes), steps(at + 3 * kLanes))));
  }
  for (; at < count; at += kLanes) StoreLow32(out + at, bytes(Narrow(steps(at), I32x4{}), I16x8{}));
}

}  // namespace

MinMax FindMinMax(const float* values, size_t count) {
  // Four stretches that cover it, and may overlap.
  const size_t length = (count + kLanes - 1) / kLanes;
  const auto stretch = [&](size_t i) { return values + std::min(i * length, count - length); };
  const auto [min, max] = RangesOf({stretch(0), stretch(1), stretch(2), stretch(3)}, length);
  return {std::min({min[0], min[1], min[2], min[3]}),
          std::max({max[0], max[1], max[2], max[3]}) + SumOfLanes(max * 0)};
}

RowTerms TermsFor(MinMax range, const Levels& levels) {
  const Terms terms = TermsOf({Splat(range.min), Splat(range.max)}, levels);
  return {terms.scale[0], terms.zero[0]};
}

void QuantizeRun(const float* in, size_t count, RowTerms terms, const Levels& levels,
                 std::byte* out) {
  const size_t size = levels.is_int16 ? 2 : 1, whole = count / kLanes * kLanes;
  const float inverse = InverseOf(Splat(terms.scale))[0];
  std::byte last[2 * kLanes];
  for (const bool is_tail : {false, true}) {
    QuantizeVectors(in + (is_tail ? whole : 0), is_tail ? count - whole : whole, inverse,
                    terms.term, levels, is_tail ? last : out);
  }
  std::copy_n(last, (count - whole) * size, out + whole * size);
}

void QuantizeRows(const float* in, size_t stride, size_t rows, size_t length, const Levels& levels,
                  std::byte* out) {
  const size_t row_bytes = QuantizedRowBytes(length, levels.is_int16);
  for (size_t first = 0; first < rows; first += kLanes) {
    const auto row = [&](size_t r) { return in + std::min(first + r, rows - 1) * stride; };
    const Terms terms = TermsOf(RangesOf({row(0), row(1), row(2), row(3)}, length), levels);
    for (size_t r = 0; r < std::min<size_t>(kLanes, rows - first); ++r, out += row_bytes) {
      QuantizeVectors(row(r), length, terms.inverse[r], terms.zero[r], levels, out);
      Store(out + row_bytes - sizeof(RowTerms), RowTerms{terms.scale[r], terms.zero[r]});
    }
  }
}

}  // namespace flatrun::simd
