#include "kernels/simd/micro/tile.h"

namespace flatrun::simd {

const TileConstants kTileConstants = {
    .low_parts = {{0, 1, 4, 5, 8, 9, 12, 13}, {0, 4, 8, 12}},
    .halves_apart = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15},
    .high_bits = {I32x4{} + static_cast<int32_t>(0xf0f0f0f0),
                  I32x4{} + static_cast<int32_t>(0xc0c0c0c0)},
    .zero = {},
    .one = {1, 1, 1, 1},
    .sixth = {1.0F / 6, 1.0F / 6, 1.0F / 6, 1.0F / 6},
    .half = {0.5F, 0.5F, 0.5F, 0.5F},
    .rounding_bias = F32x4{} + kRoundingBias,
    .half_bits = I32x4{} + static_cast<int32_t>(0x8fffe000),
    .half_scale = {0x1p112F, 0x1p112F, 0x1p112F, 0x1p112F},
};

void CopyNarrowRows(const void* from, int rows, size_t bytes, std::byte* out, size_t stride) {
  const auto* row = static_cast<const std::byte*>(from);
  for (int r = 0; r < rows; ++r, row += sizeof(F32x4), out += stride) {
    if ((bytes & 8) != 0) std::memcpy(out, row, 8);
    if ((bytes & 4) != 0) std::memcpy(out + (bytes & 8), row + (bytes & 8), 4);
    if ((bytes & 2) != 0) std::memcpy(out + (bytes & 12), row + (bytes & 12), 2);
    if ((bytes & 1) != 0) out[bytes - 1] = row[bytes - 1];
  }
}

}  // namespace flatrun::simd
