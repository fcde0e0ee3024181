#include "kernels/simd/micro/pack.h"

#include <algorithm>

#include "kernels/simd/micro/gemm_tile.h"

namespace flatrun::simd {
namespace {

constexpr U8x16 kEvenBytes = {0, 2, 4, 6, 8, 10, 12, 14};

template <typename T>
void Widen(const T* in, int zero, int count, int16_t* out) {
  const I16x8 zeros = I16x8{} + static_cast<int16_t>(zero);
  for (; count >= 64; count -= 64, in += 64, out += 64) {
    FLATRUN_UNROLL for (int i = 0; i < 64; i += 8)
        Store(out + i, LoadWidened<I16x8>(in + i) - zeros);
  }
  for (; count >= 8; count -= 8, in += 8, out += 8) Store(out, LoadWidened<I16x8>(in) - zeros);
  for (int i = 0; i < count; ++i) out[i] = static_cast<int16_t>(in[i] - zero);
}

}  // namespace

void PackColumns(const std::byte* columns, size_t stride, int count, int steps, int vectors,
                 std::byte* panel) {
  for (int v = 0; v < vectors; ++v) {
    const std::byte* from[kLanes];
    FLATRUN_UNROLL for (int c = 0; c < kLanes; ++c) {
      from[c] = columns + std::min(v * kLanes + c, count - 1) * stride;
    }
    F32x4* to = reinterpret_cast<F32x4*>(panel) + v;
    for (int step = 0; step < steps; step += kLanes) {
      F32x4 x[kLanes];
      FLATRUN_UNROLL for (int c = 0; c < kLanes; ++c) x[c] = Load(from[c] + step * 4);
      Transpose(x[0], x[1], x[2], x[3]);
      FLATRUN_UNROLL for (int i = 0; i < kLanes; ++i) {
        if (step + i == steps) break;
        Store(to, x[i]);
        to += vectors;
      }
    }
  }
}

void PackRows(const std::byte* rows, size_t stride, int steps, int vectors, std::byte* panel) {
  for (int v = 0; v < vectors; ++v) {
    const std::byte* from = rows + v * sizeof(F32x4);
    F32x4* to = reinterpret_cast<F32x4*>(panel) + v;
    for (int step = 0; step < steps; ++step, from += stride, to += vectors) Store(to, Load(from));
  }
}

void WidenWeights(const std::byte* in, bool is_signed, int zero, int count, int16_t* out) {
  if (is_signed) {
    Widen(reinterpret_cast<const int8_t*>(in), zero, count, out);
  } else {
    Widen(reinterpret_cast<const uint8_t*>(in), zero, count, out);
  }
}

void NarrowWeights(const int16_t* in, int count, int8_t* out) {
  const U8x16 even_bytes = kEvenBytes;
  int i = 0;
  for (; i + 8 <= count; i += 8) StoreLow64(out + i, Pick(Load<U8x16>(in + i), even_bytes));
  for (; i < count; ++i) out[i] = static_cast<int8_t>(in[i]);
}

void NarrowHalves(const float* in, size_t count, std::byte* out) {
  const F32x4 scale = Pinned(0x1p-112F);
  const U8x16 picks = kTileConstants.low_parts[0];
  for (size_t i = 0; i < count; i += kLanes) {
    const auto bits = As<I32x4>(Load(in + i) * scale);
    StoreLow64(out + 2 * i, Pick(As<U8x16>(bits >> 13 | bits >> 31 << 15), picks));
  }
}

bool AreFiniteHalves(const std::byte* halves, size_t count) {
  constexpr int16_t kExponent = 0x7c00;
  const I16x8 exponents = I16x8{} + kExponent;
  I16x8 found{};
  for (; count >= 8; count -= 8, halves += sizeof found) {
    found |= (Load<I16x8>(halves) & exponents) == exponents;
  }
  for (; count > 0; --count, halves += 2)
    found[0] |= (Load<int16_t>(halves) & kExponent) == kExponent;
  return __builtin_reduce_or(found) == 0;
}

void PackNibbles(const std::byte* in, size_t weight_size, size_t count, std::byte* out) {
  for (size_t i = 0; i < count / 2; ++i) {
    const size_t low = i + i / 8 * 8;
    out[i] = (in[low * weight_size] & std::byte{15}) | in[(low + 8) * weight_size] << 4;
  }
}

void UnpackNibbles(const std::byte* in, size_t weight_size, size_t count, std::byte* out) {
  const U8x16 even_bytes = kEvenBytes;
  for (; count > 0; count -= 16, in += 8, out += 16 * weight_size) {
    const auto bytes = LoadWidened<I16x8>(reinterpret_cast<const int8_t*>(in));
    const I16x8 low = bytes << 12 >> 12, high = bytes >> 4;
    if (weight_size == 2) {
      Store(out, low);
      Store(out + 16, high);
    } else {
      StoreLow64(out, Pick(As<U8x16>(low), even_bytes));
      StoreLow64(out + 8, Pick(As<U8x16>(high), even_bytes));
    }
  }
}

int32_t SumOf(const int16_t* values, int count) {
  const I16x8 ones = I16x8{} + 1;
  I32x4 sums{};
  int i = 0;
  for (; i + 8 <= count; i += 8) sums += DotPairs(Load<I16x8>(values + i), ones);
  int32_t sum = sums[0] + sums[1] + sums[2] + sums[3];
  for (; i < count; ++i) sum += values[i];
  return sum;
}

void FillSteps(size_t first, size_t step, int count, int32_t* out) {
  for (int i = 0; i < count; ++i) out[i] = static_cast<int32_t>(first + i * step);
}

MinMax FindMinMax(const float* values, int count) {
  F32x4 min{}, max{}, poison{};
  const F32x4 zero = kTileConstants.zero;
  const auto take = [&](F32x4 x) {
    min = Min(min, x);
    max = Max(max, x);
    poison = MulAdd(x, zero, poison);
  };
  int i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    take(Load(values + i));
    take(Load(values + i + kLanes));
  }
  for (; i < count; i += kLanes) take(As<F32x4>(Load<I32x4>(values + i) & FirstLanes(count - i)));
  return {std::min({min[0], min[1], min[2], min[3]}),
          std::max({max[0], max[1], max[2], max[3]}) + SumOfLanes(poison)};
}

void SumRows(const GemmArgs& args, int bytes, int rows, RowTerms* terms) {
  const int whole = bytes / 16 * 16;
  const I8x16 ones = I8x16{} + 1;
  const I8x16 places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const I8x16 last_ones = ones & (places < static_cast<int8_t>(bytes - whole));
  for (int row = 0; row < rows; ++row) {
    I32x4 sums{};
    for (const int32_t segment : args.segments) {
      const std::byte* a = RowStart(args, row) + segment;
      for (int i = 0; i < whole; i += 16) sums = DotQuads(ones, Load<U8x16>(a + i), sums);
      if (whole < bytes) sums = DotQuads(last_ones, Load<U8x16>(a + whole), sums);
    }
    terms[row] = {1, sums[0] + sums[1] + sums[2] + sums[3]};
  }
}

}  // namespace flatrun::simd
