#pragma once

// Widens narrow weights in registers.

#include "kernels/simd/micro/gemm.h"
#include "kernels/simd/micro/tile.h"

namespace flatrun::simd::FLATRUN_ISA {

// The int8 weights of step `part` of a word of Storage::kInt4 or kInt2, times its unit.
template <Storage kStorage>
FLATRUN_INLINE VecI32 Int8Part(VecI32 packed, int part, VecI32 high_bits) {
  constexpr int kBits = 8 / WeightsPerByte(kStorage);
  return packed << (8 - kBits * (part + 1)) & high_bits;
}

// The weight that a word has for one step of floats: its four bytes take turns, lowest bits first.
template <Storage kStorage>
FLATRUN_INLINE VecI32 WeightOfStep(VecI32 words, int step) {
  constexpr int kBits = 8 / WeightsPerByte(kStorage);
  return words << (32 - 8 * (step % 4) - kBits * (step / 4 + 1)) >> (32 - kBits);
}

// Finite float16.
template <typename V = VecF32>
FLATRUN_INLINE V LoadHalves(const std::byte* from) {
#if defined(__F16C__) || defined(__aarch64__)
  return LoadWidened<V>(reinterpret_cast<const _Float16*>(from));
#else
  // In a float's places, a half's bits stand for 2^-112 of its value.
  const VecI32 bits = LoadWidened<VecI32>(reinterpret_cast<const int16_t*>(from)) << 13;
  return As<V>(bits & kTileConstants.half_bits) * kTileConstants.half_scale;
#endif
}

// The even int16 of a vector, and then the odd ones.
template <typename V>
FLATRUN_INLINE V EvenThenOdd(V words) {
#ifdef __wasm__
  return As<V>(Pick(As<VecU8>(words), kTileConstants.halves_apart));
#else
  constexpr int kWords = kCountOf<V>;
  const auto pairs = As<Vector<int16_t, 2 * kWords> >(words);
  return As<V>(
      Shuffle<2 * kWords>(pairs, pairs, [](int i) { return i % kWords * 2 + i / kWords; }));
#endif
}

}  // namespace flatrun::simd::FLATRUN_ISA
