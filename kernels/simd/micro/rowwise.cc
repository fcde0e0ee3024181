#include "kernels/simd/micro/rowwise.h"

#include <cmath>

#include "kernels/simd/micro/exponential.h"
#include "kernels/simd/micro/stream.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

[[gnu::noinline]] float Peak(const float* row, size_t width) {
  const VecF32 first = Splat(row[0]);
  VecF32 peaks[] = {first, first, first, first};
  Sweep<4>(width, [&](size_t at, size_t slot, size_t lanes) {
    peaks[slot] = Max(peaks[slot], Within(lanes, LoadSlot(row + at, slot), first));
  });
  QuadF32 peak = MaxOfQuads(Max(Max(peaks[0], peaks[1]), Max(peaks[2], peaks[3])));
  peak = Max(peak, __builtin_shufflevector(peak, peak, 2, 3, 0, 1));
  return Max(peak, __builtin_shufflevector(peak, peak, 1, 0, 3, 2))[0];
}

// Of term(at, slot, lanes) over a Sweep. A long sum in float would drift, so it is taken in parts
// whose total is kept in double.
template <int kVectors, typename Term>
FLATRUN_INLINE float SumOf(size_t width, Term term) {
  constexpr size_t kPart = 4096;
  double total = 0;
  for (size_t first = 0; first < width; first += kPart) {
    VecF32 sums[4] = {};
    Sweep<kVectors>(std::min(width - first, kPart), [&](size_t at, size_t slot, size_t lanes) {
      sums[slot] += term(first + at, slot, lanes);
    });
    total += SumOfLanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
  }
  return static_cast<float>(total);
}

template <typename Term>
FLATRUN_INLINE float MeanOf(const float* row, size_t width, Term term) {
  const float sum = SumOf<4>(width, [&](size_t at, size_t slot, size_t lanes) {
    return Within(lanes, term(LoadSlot(row + at, slot)));
  });
  return sum / static_cast<float>(width);
}

// Writes exp(beta (x - peak)) for a beta that is not negative, and returns the sum.
[[gnu::noinline]] float ExponentiateBelow(float peak, const float* in, size_t width, float beta,
                                          float* out) {
  const PowerOfTwo power;
  const VecF32 factor = Splat(beta * kLog2E), peaks = Splat(peak);
  return SumOf<2>(width, [&](size_t at, size_t slot, size_t lanes) {
    const VecF32 powers = power((LoadSlot(in + at, slot) - peaks) * factor);
    StoreSlot(out + at, slot, lanes, powers);
    return Within(lanes, powers);
  });
}

}  // namespace

float Exponentiate(const float* in, size_t width, float beta, float* out) {
  return ExponentiateBelow(Peak(in, width), in, width, beta, out);
}

void SoftmaxRows(const float* in, size_t rows, size_t width, float beta, float* out) {
  for (; rows > 0; --rows, in += width, out += width) {
    const float scale = 1 / Exponentiate(in, width, beta, out);
    // Loading a last, partial vector would read the next row, which another thread may be writing.
    const size_t whole = width / kLanes * kLanes;
    Map<4>(out, whole, out, [&](VecF32 x) { return x * scale; });
    for (size_t i = whole; i < width; ++i) out[i] *= scale;
  }
}

void LogSoftmaxRows(const float* in, size_t rows, size_t width, float* out) {
  for (; rows > 0; --rows, in += width, out += width) {
    const float peak = Peak(in, width);
    const float log_sum = std::log(ExponentiateBelow(peak, in, width, 1, out));
    Map<1>(in, width, out, [&](VecF32 x) { return (x - peak) - log_sum; });
  }
}

void ArgMax(const float* in, size_t rows, size_t width, size_t index_size, std::byte* out) {
  for (; rows > 0; --rows, in += width, out += index_size) {
    const VecF32 peak = Splat(Peak(in, width));
    // The peak is a NaN only if the first element is. Then nothing equals it, and the index is 0.
    size_t index = 0;
    for (size_t at = 0; at < width; at += kLanes) {
      if (const unsigned equal = LaneBits(Load(in + at) == peak); equal != 0) {
        index = at + std::countr_zero(equal);
        break;
      }
    }
    if (index_size == sizeof(int64_t)) {
      Store(out, static_cast<int64_t>(index));
    } else {
      Store(out, static_cast<int32_t>(index));
    }
  }
}

void Normalize(const Norm& norm, const float* in, size_t rows, const float* gains,
               const float* offsets, float* out) {
  const size_t width = norm.width;
  for (; rows > 0; --rows, in += width, out += width) {
    const VecF32 mean =
        Splat(norm.subtracts_mean ? MeanOf(in, width, [](VecF32 x) { return x; }) : 0);
    const float variance = MeanOf(in, width, [&](VecF32 x) { return (x - mean) * (x - mean); });
    const VecF32 scale = Splat(norm.scale / std::sqrt(variance + norm.epsilon));
    Sweep<4>(width, [&](size_t at, size_t slot, size_t lanes) {
      VecF32 x = (LoadSlot(in + at, slot) - mean) * scale;
      if (gains != nullptr) x *= LoadSlot(gains + at, slot);
      if (offsets != nullptr) x += LoadSlot(offsets + at, slot);
      StoreSlot(out + at, slot, lanes, x);
    });
  }
}

}  // namespace flatrun::simd::FLATRUN_ISA
