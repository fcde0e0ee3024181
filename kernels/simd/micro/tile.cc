#include "kernels/simd/micro/tile.h"

namespace flatrun::simd::FLATRUN_ISA {

const TileConstants kTileConstants = {
#ifdef __wasm__
    .low_parts = {{0, 1, 4, 5, 8, 9, 12, 13}, {0, 4, 8, 12}},
    .halves_apart = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15},
#endif
    .high_bits = {VecI32{} + static_cast<int32_t>(0xf0f0f0f0),
                  VecI32{} + static_cast<int32_t>(0xc0c0c0c0)},
    .zero = {},
    .one = VecF32{} + 1,
    .sixth = VecF32{} + 1.0F / 6,
    .half = VecF32{} + 0.5F,
    .rounding_bias = VecF32{} + kRoundingBias,
    .half_bits = VecI32{} + static_cast<int32_t>(0x8fffe000),
    .half_scale = VecF32{} + 0x1p112F,
};

#ifndef __AVX512F__
void CopyNarrowRows(const void* from, int rows, size_t bytes, std::byte* out, size_t stride) {
  const auto* row = static_cast<const std::byte*>(from);
  for (int r = 0; r < rows; ++r, row += sizeof(VecF32), out += stride) {
    FLATRUN_UNROLL for (size_t piece = sizeof(VecF32) / 2; piece > 1; piece /= 2) {
      const size_t at = bytes & (sizeof(VecF32) - 2 * piece);
      if ((bytes & piece) != 0) std::memcpy(out + at, row + at, piece);
    }
    if ((bytes & 1) != 0) out[bytes - 1] = row[bytes - 1];
  }
}
#endif

}  // namespace flatrun::simd::FLATRUN_ISA
