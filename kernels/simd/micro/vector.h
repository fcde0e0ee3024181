#pragma once

// The vectors that the microkernels are written in, as wide as the instruction set has them.
// Operators come from the compiler; what has none is here.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/simd/micro/isa.h"

#if defined(__wasm_simd128__)
#include <wasm_simd128.h>
#elif defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE4_1__)
#include <smmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define FLATRUN_INLINE [[gnu::always_inline]] inline
#define FLATRUN_INLINE_LAMBDA __attribute__((always_inline))
// Loops over registers must vanish; all others stay rolled.
#define FLATRUN_UNROLL _Pragma("GCC unroll 32")
// For a hot loop that should have all the registers to itself.
#define FLATRUN_KERNEL [[gnu::noinline]]

namespace flatrun::simd::FLATRUN_ISA {

template <typename T, int kCount>
using Vector [[gnu::vector_size(kCount * sizeof(T))]] = T;

using VecF32 = Vector<float, kLanes>;
using VecI32 = Vector<int32_t, kLanes>;
using VecI16 = Vector<int16_t, 2 * kLanes>;
using VecI8 = Vector<int8_t, 4 * kLanes>;
using VecU8 = Vector<uint8_t, 4 * kLanes>;

// A quad is four lanes, or 128 bits. Shuffles are cheap within one, whatever the vector's width.
constexpr int kQuad = 4;
using QuadF32 = Vector<float, kQuad>;
using QuadI32 = Vector<int32_t, kQuad>;

template <typename V>
constexpr int kCountOf = __builtin_vectorelements(V);

template <typename To, typename From>
FLATRUN_INLINE To As(From bits) {
  return __builtin_bit_cast(To, bits);
}

template <typename V = VecF32>
FLATRUN_INLINE V Load(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename V>
FLATRUN_INLINE void Store(void* to, V value) {
  std::memcpy(to, &value, sizeof value);
}

template <typename Index, typename V, int... kIndices>
FLATRUN_INLINE auto ShuffleBy(V a, V b, std::integer_sequence<int, kIndices...>) {
  return __builtin_shufflevector(a, b, Index{}(kIndices)...);
}

// kCount elements, of which the i-th is element index(i) of `a` followed by `b`.
template <int kCount, typename V, typename Index>
FLATRUN_INLINE auto Shuffle(V a, V b, Index /*index*/) {
  return ShuffleBy<Index>(a, b, std::make_integer_sequence<int, kCount>{});
}

template <typename V>
FLATRUN_INLINE auto LowHalf(V x) {
  return Shuffle<kCountOf<V> / 2>(x, x, [](int i) { return i; });
}
template <typename V>
FLATRUN_INLINE auto HighHalf(V x) {
  return Shuffle<kCountOf<V> / 2>(x, x, [](int i) { return kCountOf<V> / 2 + i; });
}
template <typename V>
FLATRUN_INLINE auto Join(V low, V high) {
  return Shuffle<2 * kCountOf<V>>(low, high, [](int i) { return i; });
}

// The vector whose lanes from 0, 4, 8, ... on are quad(0), quad(4), quad(8), ...
template <int kCount = kLanes, typename Quad>
FLATRUN_INLINE auto JoinQuads(Quad quad, int first = 0) {
  if constexpr (kCount == kQuad) {
    return quad(first);
  } else {
    return Join(JoinQuads<kCount / 2>(quad, first),
                JoinQuads<kCount / 2>(quad, first + kCount / 2));
  }
}

// Combines a vector's quads, lane by lane.
template <typename V, typename Combine>
FLATRUN_INLINE auto ReduceQuads(V x, Combine combine) {
  if constexpr (kCountOf<V> == kQuad) {
    return x;
  } else {
    return ReduceQuads(combine(LowHalf(x), HighHalf(x)), combine);
  }
}

template <typename V>
FLATRUN_INLINE auto SumOfQuads(V x) {
  return ReduceQuads(x, [](auto a, auto b) { return a + b; });
}

FLATRUN_INLINE float SumOfLanes(VecF32 x) {
  const QuadF32 sums = SumOfQuads(x);
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

// Subtracting 0 changes nothing, not even -0.
FLATRUN_INLINE VecF32 Splat(float x) { return x - VecF32{}; }
FLATRUN_INLINE VecI32 Splat(int32_t x) { return x - VecI32{}; }

// A constant that stays in a register through a loop. V8 builds a plain one anew at each use.
FLATRUN_INLINE VecF32 Pinned(float x) {
#ifdef __wasm__
  const volatile float in_memory = x;
  return Splat(in_memory);
#else
  return Splat(x);
#endif
}

// An address of which the compiler knows nothing, so that it keeps no register for each offset from
// it.
FLATRUN_INLINE const std::byte* Opaque(const std::byte* address) {
#ifndef __wasm__
  asm("" : "+r"(address));
#endif
  return address;
}

// Four bytes, in every lane.
template <typename V = VecF32>
FLATRUN_INLINE V LoadSplat(const void* from) {
  return As<V>(Splat(Load<int32_t>(from)));
}

// 0, 1, 2, ...
template <typename V>
constexpr V kIota = []<int... kIndices>(std::integer_sequence<int, kIndices...>) {
  return V{kIndices...};
}(std::make_integer_sequence<int, kCountOf<V>>{});

// All ones in the first `count` lanes.
FLATRUN_INLINE VecI32 FirstLanes(int count) { return kIota<VecI32> < Splat(count); }

// Bit i is set if lane i of a comparison's result is.
FLATRUN_INLINE unsigned LaneBits(VecI32 holds) {
#if defined(__wasm_simd128__)
  return wasm_i32x4_bitmask(holds);
#elif defined(__AVX512F__)
  return _mm512_movepi32_mask(As<__m512i>(holds));
#elif defined(__AVX2__)
  return _mm256_movemask_ps(As<__m256>(holds));
#else
  return __builtin_reduce_or(holds & VecI32{1, 2, 4, 8});
#endif
}
FLATRUN_INLINE bool AllLanes(VecI32 holds) { return LaneBits(holds) == (1U << kLanes) - 1; }

FLATRUN_INLINE VecF32 ToFloat(VecI32 x) { return __builtin_convertvector(x, VecF32); }

// a * b + c, fused where the machine may do so.
FLATRUN_INLINE VecF32 MulAdd(VecF32 a, VecF32 b, VecF32 c) {
#if defined(__wasm_relaxed_simd__)
  return __builtin_wasm_relaxed_madd_f32x4(a, b, c);
#elif defined(__FMA__) || defined(__aarch64__)
  return __builtin_elementwise_fma(a, b, c);
#else
  return a * b + c;
#endif
}

// A NaN in `x` comes through. On x64 these are one instruction, and IEEE's are eight.
template <typename V>
FLATRUN_INLINE V Min(V x, V bound) {
#ifdef __wasm_simd128__
  return __builtin_wasm_pmin_f32x4(x, bound);
#else
  return bound < x ? bound : x;
#endif
}

template <typename V>
FLATRUN_INLINE V Max(V x, V bound) {
#ifdef __wasm_simd128__
  return __builtin_wasm_pmax_f32x4(x, bound);
#else
  return x < bound ? bound : x;
#endif
}

FLATRUN_INLINE QuadF32 MinOfQuads(VecF32 x) {
  return ReduceQuads(x, [](auto a, auto b) { return Min(a, b); });
}
FLATRUN_INLINE QuadF32 MaxOfQuads(VecF32 x) {
  return ReduceQuads(x, [](auto a, auto b) { return Max(a, b); });
}

// A NaN in either comes through.
FLATRUN_INLINE VecF32 Lesser(VecF32 x, VecF32 y) { return y != y ? y : Min(x, y); }
FLATRUN_INLINE VecF32 Greater(VecF32 x, VecF32 y) { return y != y ? y : Max(x, y); }

// Stores the first `lanes` of kLanes elements. Without kHasMaskedStores, that has to be all.
template <typename V>
FLATRUN_INLINE void StoreLanes(void* to, V x, [[maybe_unused]] int lanes) {
#ifdef __AVX512F__
  const auto inside = static_cast<__mmask16>((1U << lanes) - 1);
  if constexpr (sizeof x == 64) _mm512_mask_storeu_epi32(to, inside, As<__m512i>(x));
  if constexpr (sizeof x == 32) _mm256_mask_storeu_epi16(to, inside, As<__m256i>(x));
  if constexpr (sizeof x == 16) _mm_mask_storeu_epi8(to, inside, As<__m128i>(x));
#else
  Store(to, x);
#endif
}

#ifdef __wasm_simd128__
// Byte i is x[picks[i]], and each pick is below 16.
FLATRUN_INLINE VecU8 Pick(VecU8 x, VecU8 picks) {
#ifdef __wasm_relaxed_simd__
  return As<VecU8>(wasm_i8x16_relaxed_swizzle(As<v128_t>(x), As<v128_t>(picks)));
#else
  return As<VecU8>(wasm_i8x16_swizzle(As<v128_t>(x), As<v128_t>(picks)));
#endif
}
#endif

// Stores the first kBytes of a vector.
template <size_t kBytes, typename V>
FLATRUN_INLINE void StoreLow(void* to, V x) {
  if constexpr (kBytes == 4) {
    Store(to, As<VecI32>(x)[0]);
  } else if constexpr (kBytes == 8) {
    Store(to, As<Vector<int64_t, kLanes / 2>>(x)[0]);
  } else {
    Store(to, Shuffle<kBytes / 4>(As<VecI32>(x), As<VecI32>(x), [](int i) { return i; }));
  }
}

// The elements at `from`, each widened to a lane of V.
template <typename V, typename T>
FLATRUN_INLINE V LoadWidened(const T* from) {
  return __builtin_convertvector(Load<Vector<T, kCountOf<V>>>(from), V);
}

// The first or the last half of the bytes, as int16.
FLATRUN_INLINE VecI16 WidenLow(VecI8 x) { return __builtin_convertvector(LowHalf(x), VecI16); }
FLATRUN_INLINE VecI16 WidenHigh(VecI8 x) { return __builtin_convertvector(HighHalf(x), VecI16); }

// The lanes of `low` and then those of `high`, each saturated to T, which has half their width.
template <typename T, typename V>
FLATRUN_INLINE auto Narrow(V low, V high) {
  using Narrowed = Vector<T, 2 * kCountOf<V>>;
#ifdef __wasm_simd128__
  const auto a = As<v128_t>(low), b = As<v128_t>(high);
  return As<Narrowed>(sizeof(T) == 2 ? wasm_i16x8_narrow_i32x4(a, b)
                                     : wasm_i8x16_narrow_i16x8(a, b));
#else
  constexpr T kMost = (1 << (8 * sizeof(T) - 1)) - 1, kLeast = -kMost - 1;
  const auto both = Join(low, high);
  const decltype(both) zero{};
  return __builtin_convertvector(
      __builtin_elementwise_min(__builtin_elementwise_max(both, zero + kLeast), zero + kMost),
      Narrowed);
#endif
}

// In each quad, the lanes that these numbers name: 0 to 3 are those of `a`, and 4 to 7 of `b`.
template <int... kPicks>
FLATRUN_INLINE VecF32 ShuffleQuads(VecF32 a, VecF32 b) {
  return Shuffle<kLanes>(a, b, [](int i) {
    constexpr int kLanesPicked[] = {(kPicks / kQuad * kLanes + kPicks % kQuad)...};
    return i - i % kQuad + kLanesPicked[i % kQuad];
  });
}

// Swaps rows and columns, within each quad.
FLATRUN_INLINE void Transpose(VecF32& a, VecF32& b, VecF32& c, VecF32& d) {
  const VecF32 ab_low = ShuffleQuads<0, 4, 1, 5>(a, b), ab_high = ShuffleQuads<2, 6, 3, 7>(a, b);
  const VecF32 cd_low = ShuffleQuads<0, 4, 1, 5>(c, d), cd_high = ShuffleQuads<2, 6, 3, 7>(c, d);
  a = ShuffleQuads<0, 1, 4, 5>(ab_low, cd_low);
  b = ShuffleQuads<2, 3, 6, 7>(ab_low, cd_low);
  c = ShuffleQuads<0, 1, 4, 5>(ab_high, cd_high);
  d = ShuffleQuads<2, 3, 6, 7>(ab_high, cd_high);
}

// The sum of the lanes of each.
FLATRUN_INLINE QuadF32 SumsOfLanes(VecF32 a, VecF32 b, VecF32 c, VecF32 d) {
  Transpose(a, b, c, d);
  return SumOfQuads((a + b) + (c + d));
}

// Lane i is a[2i] * b[2i] + a[2i + 1] * b[2i + 1].
FLATRUN_INLINE VecI32 DotInt16(VecI16 a, VecI16 b) {
#if defined(__wasm_simd128__)
  return wasm_i32x4_dot_i16x8(As<v128_t>(a), As<v128_t>(b));
#elif defined(__AVX512F__)
  return As<VecI32>(_mm512_madd_epi16(As<__m512i>(a), As<__m512i>(b)));
#elif defined(__AVX2__)
  return As<VecI32>(_mm256_madd_epi16(As<__m256i>(a), As<__m256i>(b)));
#elif defined(__SSE4_1__)
  return As<VecI32>(_mm_madd_epi16(As<__m128i>(a), As<__m128i>(b)));
#elif defined(__aarch64__)
  const auto x = As<int16x8_t>(a), y = As<int16x8_t>(b);
  return As<VecI32>(vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)));
#else
  VecI32 sums{};
  for (int i = 0; i < 2 * kLanes; ++i) sums[i / 2] += a[i] * b[i];
  return sums;
#endif
}

// Adds four products to each lane. What a byte of `b` above 127 means depends on the machine: see
// Int8Dot. Natively it is assembly, so that one compiled copy of the kernels serves processors with
// the instruction and without: a compiler that was allowed it might use it anywhere.
FLATRUN_INLINE VecI32 DotInt8(VecI8 a, VecU8 b, VecI32 sums) {
#if defined(__wasm_relaxed_simd__)
  sums = wasm_i32x4_relaxed_dot_i8x16_i7x16_add(As<v128_t>(a), As<v128_t>(b), sums);
#elif defined(__AVX512F__)
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(b), "v"(a));
#elif defined(__AVX2__)
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(b), "x"(a));
#elif defined(__aarch64__)
  asm(".arch_extension dotprod\nsdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
#else
  // Only tests choose this, so that sanitizers reach the int8 kernels on any machine.
  for (int i = 0; i < 4 * kLanes; ++i) sums[i / 4] += a[i] * b[i];
#endif
  return sums;
}

}  // namespace flatrun::simd::FLATRUN_ISA
