#pragma once

// The 128-bit vectors that the microkernels are written in. Operators come from the compiler; what
// has none is here, for wasm and, so that sanitizers see the same kernels, for any other target.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__wasm_simd128__)
#include <wasm_simd128.h>
#elif defined(__SSE4_1__)
#include <smmintrin.h>
#endif

#define FLATRUN_INLINE [[gnu::always_inline]] inline
// Loops over registers must vanish; all others stay rolled.
#define FLATRUN_UNROLL _Pragma("GCC unroll 32")

// For a hot loop, which must be a class's member if it is a template. A release for x86-64 has a
// second copy of it for processors with AVX and FMA, and glibc's loader picks one.
#if defined(NDEBUG) && defined(__x86_64__) && defined(__GLIBC__) && __clang_major__ >= 21
#define FLATRUN_KERNEL [[gnu::target_clones("fma", "default")]]
#define FLATRUN_MAY_FUSE _Pragma("clang fp contract(on)")
#else
#define FLATRUN_KERNEL [[gnu::noinline]]
#define FLATRUN_MAY_FUSE
#endif

namespace flatrun::simd {

using F32x4 = float __attribute__((vector_size(16)));
using I32x4 = int32_t __attribute__((vector_size(16)));
using I16x8 = int16_t __attribute__((vector_size(16)));
using I8x16 = int8_t __attribute__((vector_size(16)));
using U8x16 = uint8_t __attribute__((vector_size(16)));

constexpr int kLanes = 4;

template <typename To, typename From>
FLATRUN_INLINE To As(From bits) {
  return std::bit_cast<To>(bits);
}

template <typename V = F32x4>
FLATRUN_INLINE V Load(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename V>
FLATRUN_INLINE void Store(void* to, V value) {
  std::memcpy(to, &value, sizeof value);
}

// The first `count` lanes, from 1 to 3.
FLATRUN_INLINE void StoreFirst(float* to, F32x4 value, int count) {
  to[0] = value[0];
  if (count > 1) to[1] = value[1];
  if (count > 2) to[2] = value[2];
}

FLATRUN_INLINE F32x4 Splat(float x) { return F32x4{x, x, x, x}; }
FLATRUN_INLINE I32x4 Splat(int32_t x) { return I32x4{x, x, x, x}; }

// A constant that stays in a register through a loop. V8 builds a plain one anew at each use.
FLATRUN_INLINE F32x4 Pinned(float x) {
  const volatile float in_memory = x;
  return Splat(in_memory);
}

// Four bytes, in every lane.
template <typename V = F32x4>
FLATRUN_INLINE V LoadSplat(const void* from) {
  return As<V>(Splat(Load<int32_t>(from)));
}

// All ones in the first `count` lanes.
FLATRUN_INLINE I32x4 FirstLanes(int count) { return I32x4{0, 1, 2, 3} < Splat(count); }

// Bit i is set if lane i of a comparison's result is.
FLATRUN_INLINE unsigned LaneBits(I32x4 holds) {
#ifdef __wasm_simd128__
  return wasm_i32x4_bitmask(holds);
#else
  return __builtin_reduce_or(holds & I32x4{1, 2, 4, 8});
#endif
}

FLATRUN_INLINE F32x4 ToFloat(I32x4 x) { return __builtin_convertvector(x, F32x4); }

FLATRUN_INLINE float SumOfLanes(F32x4 x) { return (x[0] + x[2]) + (x[1] + x[3]); }

// a * b + c, fused where the engine may do so.
FLATRUN_INLINE F32x4 MulAdd(F32x4 a, F32x4 b, F32x4 c) {
#ifdef __wasm_relaxed_simd__
  return __builtin_wasm_relaxed_madd_f32x4(a, b, c);
#else
  FLATRUN_MAY_FUSE return a * b + c;
#endif
}

// A NaN in `x` comes through. On x64 these are one instruction, and IEEE's are eight.
FLATRUN_INLINE F32x4 Min(F32x4 x, F32x4 bound) {
#ifdef __wasm_simd128__
  return __builtin_wasm_pmin_f32x4(x, bound);
#else
  return bound < x ? bound : x;
#endif
}

FLATRUN_INLINE F32x4 Max(F32x4 x, F32x4 bound) {
#ifdef __wasm_simd128__
  return __builtin_wasm_pmax_f32x4(x, bound);
#else
  return x < bound ? bound : x;
#endif
}

// A NaN in either comes through.
FLATRUN_INLINE F32x4 Lesser(F32x4 x, F32x4 y) { return y != y ? y : Min(x, y); }
FLATRUN_INLINE F32x4 Greater(F32x4 x, F32x4 y) { return y != y ? y : Max(x, y); }

// Byte i is x[picks[i]], and each pick is below 16.
FLATRUN_INLINE U8x16 Pick(U8x16 x, U8x16 picks) {
#if defined(__wasm_relaxed_simd__)
  return As<U8x16>(wasm_i8x16_relaxed_swizzle(As<v128_t>(x), As<v128_t>(picks)));
#elif defined(__wasm_simd128__)
  return As<U8x16>(wasm_i8x16_swizzle(As<v128_t>(x), As<v128_t>(picks)));
#elif defined(__SSE4_1__)
  return As<U8x16>(_mm_shuffle_epi8(As<__m128i>(x), As<__m128i>(picks)));
#else
  U8x16 picked{};
  for (int i = 0; i < 16; ++i) picked[i] = x[picks[i]];
  return picked;
#endif
}

FLATRUN_INLINE void StoreLow32(void* to, U8x16 x) { Store(to, As<I32x4>(x)[0]); }

FLATRUN_INLINE void StoreLow64(void* to, U8x16 x) {
  using I64x2 = int64_t __attribute__((vector_size(16)));
  Store(to, As<I64x2>(x)[0]);
}

// The elements at `from`, each widened to a lane of V.
template <typename V, typename T>
FLATRUN_INLINE V LoadWidened(const T* from) {
  using Narrow [[gnu::vector_size(sizeof(V) / sizeof(V{}[0]) * sizeof(T))]] = T;
  return __builtin_convertvector(Load<Narrow>(from), V);
}

// The first or the last eight bytes, as int16.
FLATRUN_INLINE I16x8 WidenLow(I8x16 x) {
  return __builtin_convertvector(__builtin_shufflevector(x, x, 0, 1, 2, 3, 4, 5, 6, 7), I16x8);
}
FLATRUN_INLINE I16x8 WidenHigh(I8x16 x) {
  return __builtin_convertvector(__builtin_shufflevector(x, x, 8, 9, 10, 11, 12, 13, 14, 15),
                                 I16x8);
}

// The lanes of `low` and then those of `high`, each saturated to half its width.
FLATRUN_INLINE I16x8 Narrow(I32x4 low, I32x4 high) {
#ifdef __wasm_simd128__
  return As<I16x8>(wasm_i16x8_narrow_i32x4(low, high));
#else
  I16x8 narrow{};
  for (int i = 0; i < 8; ++i)
    narrow[i] = std::clamp((i < 4 ? low : high)[i % 4], INT16_MIN, INT16_MAX);
  return narrow;
#endif
}
FLATRUN_INLINE I8x16 Narrow(I16x8 low, I16x8 high) {
#ifdef __wasm_simd128__
  return As<I8x16>(wasm_i8x16_narrow_i16x8(As<v128_t>(low), As<v128_t>(high)));
#else
  I8x16 narrow{};
  for (int i = 0; i < 16; ++i)
    narrow[i] = std::clamp<int>((i < 8 ? low : high)[i % 8], INT8_MIN, INT8_MAX);
  return narrow;
#endif
}

// Swaps rows and columns.
FLATRUN_INLINE void Transpose(F32x4& a, F32x4& b, F32x4& c, F32x4& d) {
  const F32x4 ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const F32x4 ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const F32x4 cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const F32x4 cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  a = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
  b = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
  c = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
  d = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
}

// Lane i is a[2i] * b[2i] + a[2i + 1] * b[2i + 1].
FLATRUN_INLINE I32x4 DotInt16(I16x8 a, I16x8 b) {
#if defined(__wasm_simd128__)
  return wasm_i32x4_dot_i16x8(As<v128_t>(a), As<v128_t>(b));
#elif defined(__SSE4_1__)
  return As<I32x4>(_mm_madd_epi16(As<__m128i>(a), As<__m128i>(b)));
#else
  I32x4 sums{};
  for (int i = 0; i < 8; ++i) sums[i / 2] += a[i] * b[i];
  return sums;
#endif
}

// Adds four products to each lane. What a byte of `b` above 127 means depends on the machine: see
// Int8Dot.
FLATRUN_INLINE I32x4 DotInt8(I8x16 a, U8x16 b, I32x4 sums) {
#ifdef __wasm_relaxed_simd__
  return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(As<v128_t>(a), As<v128_t>(b), sums);
#else
  for (int i = 0; i < 16; ++i) sums[i / 4] += a[i] * b[i];
  return sums;
#endif
}

}  // namespace flatrun::simd
