#include "kernels/simd/micro/quantize.h"

#include <algorithm>

#include "kernels/simd/micro/stream.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

// The ranges of four rows.
struct Ranges {
  QuadF32 min, max;
};

FLATRUN_INLINE Ranges RangesOf(const float* const (&rows)[kQuad], size_t length) {
  // Read as integers, the greatest signed bits are the most positive float's, and the greatest
  // unsigned ones the most negative's, if there is one. Infinities and NaNs are beyond all others.
  using VecU32 = Vector<uint32_t, kLanes>;
  VecI32 highest[kQuad] = {};
  VecU32 lowest[kQuad] = {};
  Sweep<2>(length, [&](size_t at, size_t slot, size_t lanes) {
    FLATRUN_UNROLL for (int r = 0; r < kQuad; ++r) {
      const VecF32 x = Within(lanes, LoadSlot(rows[r] + at, slot));
      highest[r] = __builtin_elementwise_max(highest[r], As<VecI32>(x));
      lowest[r] = __builtin_elementwise_max(lowest[r], As<VecU32>(x));
    }
  });
  VecF32 min[kQuad], max[kQuad], poison[kQuad];
  const VecF32 zero = kTileConstants.zero;
  FLATRUN_UNROLL for (int r = 0; r < kQuad; ++r) {
    min[r] = Min(zero, As<VecF32>(lowest[r]));
    max[r] = As<VecF32>(highest[r]);
    poison[r] = MulAdd(As<VecF32>(lowest[r]), zero, max[r] * zero);
  }
  Transpose(min[0], min[1], min[2], min[3]);
  Transpose(max[0], max[1], max[2], max[3]);
  return {MinOfQuads(Min(Min(min[0], min[1]), Min(min[2], min[3]))),
          MaxOfQuads(Max(Max(max[0], max[1]), Max(max[2], max[3]))) +
              SumsOfLanes(poison[0], poison[1], poison[2], poison[3])};
}

// Zeros, or numbers with a NaN among them, are all stored as the zero point.
FLATRUN_INLINE QuadF32 InverseOf(QuadF32 scale) { return scale > 1e-30F ? 1 / scale : QuadF32{}; }

struct Terms {
  QuadF32 scale, inverse;
  QuadI32 zero;
};

FLATRUN_INLINE Terms TermsOf(Ranges ranges, const Levels& levels) {
  const auto [min, max] = ranges;
  const auto steps = static_cast<float>(levels.greatest - levels.least);
  const QuadF32 scale = levels.is_int16 ? Max(max, -min) / (steps / 2) : max / steps - min / steps;
  const QuadF32 inverse = InverseOf(scale);
  if (levels.is_int16) return {scale, inverse, QuadI32{}};
  const QuadI32 below = As<QuadI32>(kRoundingBias - min * inverse) - As<int32_t>(kRoundingBias);
  return {scale, inverse, (below + levels.least) & (inverse != 0)};
}

// Stores the first kLanes elements of type T, or if fewer are `left`, at least those and at most a
// whole quad.
template <typename T, typename V>
FLATRUN_INLINE void StoreLeft(std::byte* out, V x, size_t left) {
  if (kLanes == kQuad || left >= kLanes) return StoreLow<kLanes * sizeof(T)>(out, x);
  const V copy = x;
  CopyNarrowRows(&copy, 1, left * sizeof(T), out, 0);
}

// May write up to three elements too many.
FLATRUN_INLINE void QuantizeVectors(const float* in, size_t count, float inverse, int zero,
                                    const Levels& levels, std::byte* out) {
  // Unsigned bytes are made as signed ones, and then flipped.
  const int middle = levels.least == 0 && !levels.is_int16 ? 128 : 0;
  const VecF32 factor = Splat(inverse), bias = kTileConstants.rounding_bias;
  const VecI32 offset = As<VecI32>(bias) - (zero - middle);
  const auto steps = [&](size_t at) {
    return As<VecI32>(MulAdd(Load(in + at), factor, bias)) - offset;
  };
  size_t at = 0;
  if (levels.is_int16) {
    for (; at + 2 * kLanes - kQuad < count; at += 2 * kLanes)
      Store(out + 2 * at, Narrow<int16_t>(steps(at), steps(at + kLanes)));
    for (; at < count; at += kLanes)
      StoreLeft<int16_t>(out + 2 * at, Narrow<int16_t>(steps(at), VecI32{}), count - at);
    return;
  }
  const VecI8 least = VecI8{} + static_cast<int8_t>(levels.least - middle);
  const VecI8 flip = VecI8{} + static_cast<int8_t>(middle);
  const auto bytes = [&](VecI16 low, VecI16 high) {
    return As<VecU8>(__builtin_elementwise_max(Narrow<int8_t>(low, high), least) ^ flip);
  };
  for (; at + 4 * kLanes - kQuad < count; at += 4 * kLanes) {
    Store(out + at, bytes(Narrow<int16_t>(steps(at), steps(at + kLanes)),
                          Narrow<int16_t>(steps(at + 2 * kLanes), steps(at + 3 * kLanes))));
  }
  for (; at < count; at += kLanes)
    StoreLeft<int8_t>(out + at, bytes(Narrow<int16_t>(steps(at), VecI32{}), VecI16{}), count - at);
}

}  // namespace

MinMax FindMinMax(const float* values, size_t count) {
  // Four stretches that cover it, and may overlap.
  const size_t length = (count + kQuad - 1) / kQuad;
  const auto stretch = [&](size_t i) { return values + std::min(i * length, count - length); };
  const auto [min, max] = RangesOf({stretch(0), stretch(1), stretch(2), stretch(3)}, length);
  const QuadF32 nan = max * 0;
  return {std::min({min[0], min[1], min[2], min[3]}),
          std::max({max[0], max[1], max[2], max[3]}) + ((nan[0] + nan[2]) + (nan[1] + nan[3]))};
}

RowTerms TermsFor(MinMax range, const Levels& levels) {
  const Terms terms = TermsOf({range.min - QuadF32{}, range.max - QuadF32{}}, levels);
  return {terms.scale[0], terms.zero[0]};
}

void QuantizeRun(const float* in, size_t count, RowTerms terms, const Levels& levels,
                 std::byte* out) {
  const size_t size = levels.is_int16 ? 2 : 1, whole = count / kQuad * kQuad;
  const float inverse = InverseOf(terms.scale - QuadF32{})[0];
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
  for (size_t first = 0; first < rows; first += kQuad) {
    const auto row = [&](size_t r) { return in + std::min(first + r, rows - 1) * stride; };
    const Terms terms = TermsOf(RangesOf({row(0), row(1), row(2), row(3)}, length), levels);
    for (size_t r = 0; r < std::min<size_t>(kQuad, rows - first); ++r, out += row_bytes) {
      QuantizeVectors(row(r), length, terms.inverse[r], terms.zero[r], levels, out);
      Store(out + row_bytes - sizeof(RowTerms), RowTerms{terms.scale[r], terms.zero[r]});
    }
  }
}

}  // namespace flatrun::simd::FLATRUN_ISA
