#include "kernels/simd/micro/narrow.h"

#include <algorithm>

#include "kernels/simd/micro/pack.h"
#include "kernels/simd/micro/widen.h"
#include "kernels/xnnpack/microkernels.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

template <Storage kStorage>
void UnpackPanel(const std::byte* panel, int steps, int vectors, std::byte* out) {
  constexpr int kParts = WeightsPerByte(kStorage);
  const VecI32 high_bits = kTileConstants.high_bits[kParts / 4];
  const auto* in = reinterpret_cast<const VecI32*>(panel);
  auto* to = reinterpret_cast<VecI32*>(out);
  for (; steps > 0; steps -= kParts, to += (kParts - 1) * vectors) {
    for (const VecI32* end = in + vectors; in != end; ++in, ++to) {
      const auto packed = Load<VecI32>(in);
      FLATRUN_UNROLL for (int part = 0; part < kParts; ++part) {
        if (part < steps) Store(to + part * vectors, Int8Part<kStorage>(packed, part, high_bits));
      }
    }
  }
}

// These two take one vector's columns of a panel, whose steps are `vectors` apart.
void WidenToInt16(const VecI32* in, int steps, int vectors, VecI32 zeros, VecI32* out) {
  const auto pairs = As<VecI16>((zeros & 0xffff) | zeros << 16);
  for (; steps > 0; --steps, in += vectors, out += 2 * vectors) {
    const auto sorted = As<VecI8>(EvenThenOdd(Load<VecI32>(in)));
    Store(out, WidenLow(sorted) - pairs);
    Store(out + vectors, WidenHigh(sorted) - pairs);
  }
}

void WidenToFloat(const VecI32* in, int steps, int vectors, VecI32 zeros, VecF32 scales,
                  VecI32* out) {
  for (; steps > 0; --steps, in += vectors, out += 4 * vectors) {
    const auto words = Load<VecI32>(in);
    FLATRUN_UNROLL for (int part = 0; part < 4; ++part) {
      Store(out + part * vectors,
            ToFloat(WeightOfStep<Storage::kInt8>(words, part) - zeros) * scales);
    }
  }
}

}  // namespace

const float* ReadBlockScales(const PanelRun& panels, int panel) {
  constexpr int kWidth = 2 * kLanes;
  const auto [values, are_float16, depth, blocks] = *panels.blocks;
  const size_t stride = size_t{1} * blocks * (are_float16 ? 2 : 4);
  const std::byte* columns = values + (panels.column + panel * kWidth) * stride;
  float* const out = panels.scale_room;
  if (!are_float16) {
    PackColumns(columns, stride, kWidth, blocks, 2, reinterpret_cast<std::byte*>(out));
    return out;
  }
  // Past 2^16, where LoadHalves puts what is not finite, this overflows to infinity.
  const VecF32 up = kTileConstants.half_scale, down = Pinned(0x1p-112F);
  for (int first = 0; first < kWidth; first += kLanes, columns += kLanes * stride) {
    for (int block = 0; block < blocks; block += kQuad) {
      VecF32 x[kQuad];
      FLATRUN_UNROLL for (int c = 0; c < kQuad; ++c) {
        const auto quad = [&](int lane) {
          return LoadHalves<QuadF32>(columns + (lane + c) * stride + 2 * block);
        };
        x[c] = JoinQuads(quad) * up * down;
      }
      Transpose(x[0], x[1], x[2], x[3]);
      FLATRUN_UNROLL for (int i = 0; i < kQuad; ++i)
          Store(out + (block + i) * kWidth + first, x[i]);
    }
  }
  return out;
}

void WidenPanels(const PanelRun& panels, const Widening& how, std::byte* spare, std::byte* out) {
  const int vectors = panels.vectors, width = vectors * kLanes, steps = how.depth / 4;
  if (panels.storage == Storage::kFloat16) {
    return HalfToFloat(panels.weights, size_t{1} * panels.count * width * how.depth,
                       reinterpret_cast<float*>(out));
  }
  const int growth = 4 / ElementsPerStep(how.arithmetic);
  const bool applies_blocks = panels.blocks != nullptr && how.arithmetic == Arithmetic::kFloat;
  const int block_steps = applies_blocks ? panels.blocks->depth / 4 : steps;
  for (int panel = 0; panel < panels.count;
       ++panel, out += sizeof(VecI32) * vectors * steps * growth) {
    const std::byte* bytes = panels.weights + panel * panels.panel_bytes;
    if (panels.storage != Storage::kInt8) {
      std::byte* const to = growth == 1 ? out : spare;
      const auto unpack = panels.storage == Storage::kInt4 ? UnpackPanel<Storage::kInt4>
                                                           : UnpackPanel<Storage::kInt2>;
      unpack(bytes, steps, vectors, to);
      bytes = to;
    }
    const float* const block_scales = applies_blocks ? ReadBlockScales(panels, panel) : nullptr;
    for (int v = 0; v < vectors && growth > 1; ++v) {
      const int column = panel * width + v * kLanes;
      const VecI32 zeros =
          how.zeros == nullptr ? VecI32{} : Load<VecI32>(how.zeros + panels.column + column);
      const VecI32* in = reinterpret_cast<const VecI32*>(bytes) + v;
      VecI32* to = reinterpret_cast<VecI32*>(out) + v;
      if (growth == 2) {
        WidenToInt16(in, steps, vectors, zeros, to);
        continue;
      }
      for (int step = 0; step < steps; step += block_steps) {
        VecF32 scales = Load(how.scales + panels.column + column);
        if (applies_blocks) scales *= Load(block_scales + step / block_steps * width + v * kLanes);
        WidenToFloat(in + step * vectors, block_steps, vectors, zeros, scales,
                     to + 4 * step * vectors);
      }
    }
  }
}

void ReadInt8(const std::byte* in, int bits, bool is_unsigned, size_t first, size_t count,
              int8_t* out) {
  constexpr size_t kBytes = sizeof(VecI8);
  const VecI8 flip = VecI8{} + static_cast<int8_t>(is_unsigned ? 0x80 : 0);
  size_t i = 0;
  for (; bits == 8 && i + kBytes <= count; i += kBytes)
    Store(out + i, Load<VecI8>(in + first + i) ^ flip);
  for (; bits == 4 && first % 2 == 0 && i + kBytes <= count; i += kBytes) {
    const auto pairs = LoadWidened<VecI16>(reinterpret_cast<const int8_t*>(in) + (first + i) / 2);
    Store(out + i, (pairs << 12 >> 12 & 0xff) | pairs >> 4 << 8);
  }
  for (const size_t per_byte = 8 / bits; i < count; ++i) {
    const size_t at = first + i;
    const auto highest =
        static_cast<int8_t>(in[at / per_byte] << (8 - bits - at % per_byte * bits));
    out[i] = static_cast<int8_t>((highest ^ flip[0]) >> (8 - bits));
  }
}

void WidenInt8(const int8_t* in, int zero, size_t count, int16_t* out) {
  const VecI16 zeros = VecI16{} + static_cast<int16_t>(zero);
  size_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes)
    Store(out + i, LoadWidened<VecI16>(in + i) - zeros);
  for (; i < count; ++i) out[i] = static_cast<int16_t>(in[i] - zero);
}

void NarrowPanel(const std::byte* panel, int steps, int vectors, Storage storage, std::byte* out) {
  const auto* in = reinterpret_cast<const VecI32*>(panel);
  if (storage == Storage::kFloat16) {
    const VecF32 scale = Pinned(0x1p-112F);
    for (int i = 0; i < steps * vectors; ++i) {
      const auto bits = As<VecI32>(Load(in + i) * scale);
      LowParts::Write<int16_t>(out + i * sizeof bits / 2,
                               LowParts(0).Gather(As<VecF32>(bits >> 13 | bits >> 31 << 15)),
                               kLanes);
    }
    return;
  }
  const int parts = WeightsPerByte(storage), bits = 8 / parts;
  const VecI32 low_bits = Splat(0x01010101 * ((1 << bits) - 1));
  for (int step = 0; step < steps; step += parts) {
    for (int v = 0; v < vectors; ++v, out += sizeof(VecI32)) {
      VecI32 packed{};
      for (int part = 0; part < std::min(parts, steps - step); ++part) {
        packed |= (Load<VecI32>(in + (step + part) * vectors + v) & low_bits) << (part * bits);
      }
      Store(out, packed);
    }
  }
}

bool AreFiniteHalves(const std::byte* halves, size_t count) {
  constexpr int16_t kExponent = 0x7c00;
  const VecI16 exponents = VecI16{} + kExponent;
  VecI16 found{};
  for (; count >= 2 * kLanes; count -= 2 * kLanes, halves += sizeof found) {
    found |= (Load<VecI16>(halves) & exponents) == exponents;
  }
  for (; count > 0; --count, halves += 2)
    found[0] |= (Load<int16_t>(halves) & kExponent) == kExponent;
  return __builtin_reduce_or(found) == 0;
}

}  // namespace flatrun::simd::FLATRUN_ISA
