#include "kernels/simd/micro/resize.h"

#include "kernels/simd/micro/stream.h"

namespace flatrun::simd::FLATRUN_ISA {

void BlendAcross(const std::byte* line, std::span<const PixelBlend> blends, size_t channels,
                 float* out) {
  // A pixel's last vector spills into the next pixel, which is written after it.
  const auto each_pixel = [&](auto cover) {
    for (const PixelBlend& blend : blends) {
      const VecF32 left_weight = Splat(blend.left_weight), right_weight = Splat(blend.right_weight);
      const auto* left = reinterpret_cast<const float*>(line + blend.left);
      const auto* right = reinterpret_cast<const float*>(line + blend.right);
      cover([&](size_t at, size_t slot) {
        StoreSlot(out + at, slot, kLanes,
                  MulAdd(LoadSlot(right + at, slot), right_weight,
                         LoadSlot(left + at, slot) * left_weight));
      });
      out += channels;
    }
  };
  const size_t padded = (channels + kLanes - 1) / kLanes * kLanes;
  if (padded == kLanes) return each_pixel([](auto write) { write(0, 0); });
  if (padded == 2 * kLanes) return each_pixel([](auto write) { write(0, 0), write(0, 1); });
  each_pixel([&](auto write) {
    Sweep<4>(padded, [&](size_t at, size_t slot, size_t) { write(at, slot); });
  });
}

void BlendBytesAcross(const std::byte* line, const Coding& coding,
                      std::span<const PixelBlend> blends, size_t channels, float* out) {
  // With its top bit flipped, an int8 is the uint8 that is greater by 128.
  const int32_t flip = coding.type == Type::kInt8 ? 128 : 0;
  const VecI32 flips = Splat(flip), zeros = Splat(coding.zero + flip);
  const auto steps_at = [&](size_t at) {
    return ToFloat((LoadWidened<VecI32>(reinterpret_cast<const uint8_t*>(line + at)) ^ flips) -
                   zeros);
  };
  const VecF32 scale = Splat(coding.scale);
  for (const PixelBlend& blend : blends) {
    for (size_t at = 0; at < channels; at += kLanes) {
      Store(out + at, MulAdd(steps_at(blend.right + at), Splat(blend.right_weight),
                             steps_at(blend.left + at) * blend.left_weight) *
                          scale);
    }
    out += channels;
  }
}

void BlendDown(const float* above, const float* below, float fraction, size_t count,
               const Finish& finish, std::byte* out) {
  const VecF32 above_weight = Splat(1 - fraction), below_weight = Splat(fraction);
  Stream(count, finish, out, [&](auto& tile) {
    tile.ForEach([&](VecF32& x, int, int c) {
      x = MulAdd(Load(below + c), below_weight, Load(above + c) * above_weight);
    });
    above += sizeof tile / sizeof(float);
    below += sizeof tile / sizeof(float);
  });
}

}  // namespace flatrun::simd::FLATRUN_ISA
