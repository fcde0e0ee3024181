#pragma once

// Between the forms in which weights are kept and those in which the kernels read them.

#include "kernels/simd/micro/gemm.h"
#include "kernels/simd/micro/tile.h"

namespace flatrun::simd {

// The int8 weights of step `part` of a word of Storage::kInt4 or kInt2, times its unit.
template <Storage kStorage>
FLATRUN_INLINE I32x4 Int8Part(I32x4 packed, int part, I32x4 high_bits) {
  constexpr int kBits = 8 / WeightsPerByte(kStorage);
  return packed << (8 - kBits * (part + 1)) & high_bits;
}

// Four finite float16. In a float's places, a half's bits stand for 2^-112 of its value.
FLATRUN_INLINE F32x4 LoadHalves(const std::byte* from) {
  const I32x4 bits = LoadWidened<I32x4>(reinterpret_cast<const int16_t*>(from)) << 13;
  return As<F32x4>(bits & kTileConstants.half_bits) * kTileConstants.half_scale;
}

// The even int16 of a vector, and then the odd ones.
FLATRUN_INLINE I32x4 EvenThenOdd(I32x4 words) {
#ifdef __wasm__
  return As<I32x4>(Pick(As<U8x16>(words), kTileConstants.halves_apart));
#else
  // The default copy of a FLATRUN_KERNEL has no instruction for Pick.
  const auto pairs = As<I16x8>(words);
  return As<I32x4>(__builtin_shufflevector(pairs, pairs, 0, 2, 4, 6, 1, 3, 5, 7));
#endif
}

// Reads the block scales of one of the panels into a `slot` of their scale_room, and gives them:
// for each block, those of the panel's columns. It may write over the start of the next slots.
const float* ReadBlockScales(const PanelRun& panels, int panel, int slot);

// See Target.
void WidenPanels(const PanelRun& panels, const Widening& how, std::byte* spare, std::byte* out);

// Writes `count` weights of 8, 4 or 2 bits as int8, from element `first` on. Unsigned bytes have
// 128 taken off.
void ReadInt8(const std::byte* in, int bits, bool is_unsigned, size_t first, size_t count,
              int8_t* out);
// out[i] = in[i] - zero
void WidenInt8(const int8_t* in, int zero, size_t count, int16_t* out);

// Writes a panel of `steps` steps, each `vectors` wide, as `storage` keeps it. It holds floats for
// float16, and int8 for integers.
void NarrowPanel(const std::byte* panel, int steps, int vectors, Storage storage, std::byte* out);

bool AreFiniteHalves(const std::byte* halves, size_t count);

}  // namespace flatrun::simd
