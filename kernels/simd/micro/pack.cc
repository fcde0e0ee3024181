#include "kernels/simd/micro/pack.h"

#include <algorithm>

#include "kernels/simd/micro/gemm_tile.h"

namespace flatrun::simd::FLATRUN_ISA {

void PackColumns(const std::byte* columns, size_t stride, int count, int steps, int vectors,
                 std::byte* panel) {
  for (int v = 0; v < vectors; ++v) {
    const std::byte* from[kLanes];
    FLATRUN_UNROLL for (int c = 0; c < kLanes; ++c) {
      from[c] = columns + std::min(v * kLanes + c, count - 1) * stride;
    }
    VecF32* to = reinterpret_cast<VecF32*>(panel) + v;
    for (int step = 0; step < steps; step += kQuad) {
      VecF32 x[kQuad];
      FLATRUN_UNROLL for (int c = 0; c < kQuad; ++c) {
        x[c] = JoinQuads([&](int lane) { return Load<QuadF32>(from[lane + c] + step * 4); });
      }
      Transpose(x[0], x[1], x[2], x[3]);
      FLATRUN_UNROLL for (int i = 0; i < kQuad; ++i) {
        if (step + i == steps) break;
        Store(to, x[i]);
        to += vectors;
      }
    }
  }
}

void PackRows(const std::byte* rows, size_t stride, int steps, int vectors, std::byte* panel) {
  for (int v = 0; v < vectors; ++v) {
    const std::byte* from = rows + v * sizeof(VecF32);
    VecF32* to = reinterpret_cast<VecF32*>(panel) + v;
    for (int step = 0; step < steps; ++step, from += stride, to += vectors) Store(to, Load(from));
  }
}

void FillSteps(size_t first, size_t step, int count, int32_t* out) {
  for (int i = 0; i < count; ++i) out[i] = static_cast<int32_t>(first + i * step);
}

void SumRows(const GemmArgs& args, int bytes, int rows, RowTerms* terms) {
  constexpr int kBytes = sizeof(VecI8);
  const int whole = bytes / kBytes * kBytes;
  const VecI8 ones = VecI8{} + 1;
  const VecI8 last_ones = ones & (kIota<VecI8> < static_cast<int8_t>(bytes - whole));
  for (int row = 0; row < rows; ++row) {
    VecI32 sums{};
    for (const int32_t segment : args.segments) {
      const std::byte* a = RowStart(args, row) + segment;
      for (int i = 0; i < whole; i += kBytes) sums = DotInt8(ones, Load<VecU8>(a + i), sums);
      if (whole < bytes) sums = DotInt8(last_ones, Load<VecU8>(a + whole), sums);
    }
    const QuadI32 total = SumOfQuads(sums);
    terms[row] = {1, total[0] + total[1] + total[2] + total[3]};
  }
}

}  // namespace flatrun::simd::FLATRUN_ISA
