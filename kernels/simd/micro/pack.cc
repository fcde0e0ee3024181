#include "kernels/simd/micro/pack.h"

#include <algorithm>

#include "kernels/simd/micro/gemm_tile.h"

namespace flatrun::simd {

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

void FillSteps(size_t first, size_t step, int count, int32_t* out) {
  for (int i = 0; i < count; ++i) out[i] = static_cast<int32_t>(first + i * step);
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
      for (int i = 0; i < whole; i += 16) sums = DotInt8(ones, Load<U8x16>(a + i), sums);
      if (whole < bytes) sums = DotInt8(last_ones, Load<U8x16>(a + whole), sums);
    }
    terms[row] = {1, sums[0] + sums[1] + sums[2] + sums[3]};
  }
}

}  // namespace flatrun::simd
