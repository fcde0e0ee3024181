#include "kernels/simd/micro/narrow.h"

#include <algorithm>

#include "kernels/simd/micro/pack.h"
#include "kernels/xnnpack/microkernels.h"

namespace flatrun::simd {
namespace {

template <Storage kStorage>
void UnpackPanel(const std::byte* panel, int steps, int vectors, std::byte* out) {
  constexpr int kParts = WeightsPerByte(kStorage);
  const I32x4 high_bits = kTileConstants.high_bits[kParts / 4];
  const auto* in = reinterpret_cast<const I32x4*>(panel);
  auto* to = reinterpret_cast<I32x4*>(out);
  for (; steps > 0; steps -= kParts, to += (kParts - 1) * vectors) {
    for (const I32x4* end = in + vectors; in != end; ++in, ++to) {
      const auto packed = Load<I32x4>(in);
      FLATRUN_UNROLL for (int part = 0; part < kParts; ++part) {
        if (part < steps) Store(to + part * vectors, Int8Part<kStorage>(packed, part, high_bits));
      }
    }
  }
}

// These two take one vector's columns of a panel, whose steps are `vectors` apart.
void WidenToInt16(const I32x4* in, int steps, int vectors, I32x4 zeros, I32x4* out) {
  const auto pairs = As<I16x8>((zeros & 0xffff) | zeros << 16);
  for (; steps > 0; --steps, in += vectors, out += 2 * vectors) {
    const auto sorted = As<I8x16>(EvenThenOdd(Load<I32x4>(in)));
    Store(out, WidenLow(sorted) - pairs);
    Store(out + vectors, WidenHigh(sorted) - pairs);
  }
}

void WidenToFloat(const I32x4* in, int steps, int vectors, I32x4 zeros, F32x4 scales, I32x4* out) {
  for (; steps > 0; --steps, in += vectors, out += 4 * vectors) {
    const auto words = Load<I32x4>(in);
    FLATRUN_UNROLL for (int part = 0; part < 4; ++part) {
      Store(out + part * vectors, ToFloat((words << (24 - 8 * part) >> 24) - zeros) * scales);
    }
  }
}

}  // namespace

const float* ReadBlockScales(const PanelRun& panels, int panel, int slot) {
  constexpr int kWidth = 2 * kLanes;
  const auto [values, are_float16, depth, blocks] = *panels.blocks;
  const size_t stride = size_t{1} * blocks * (are_float16 ? 2 : 4);
  const std::byte* columns = values + (panels.column + panel * kWidth) * stride;
  float* const out = panels.scale_room + slot * kWidth * blocks;
  if (!are_float16) {
    PackColumns(columns, stride, kWidth, blocks, 2, reinterpret_cast<std::byte*>(out));
    return out;
  }
  // Past 2^16, where LoadHalves puts what is not finite, this overflows to infinity.
  const F32x4 up = kTileConstants.half_scale, down = Pinned(0x1p-112F);
  for (int first = 0; first < kWidth; first += kLanes, columns += kLanes * stride) {
    for (int block = 0; block < blocks; block += kLanes) {
      F32x4 x[kLanes];
      FLATRUN_UNROLL for (int c = 0; c < kLanes; ++c) {
        x[c] = LoadHalves(columns + c * stride + 2 * block) * up * down;
      }
      Transpose(x[0], x[1], x[2], x[3]);
      FLATRUN_UNROLL for (int i = 0; i < kLanes; ++i)
          Store(out + (block + i) * kWidth + first, x[i]);
    }
  }
  return out;
}

void WidenPanels(const PanelRun& panels, const Widening& how, std::byte* spare, std::byte* out) {
  const int vectors = panels.vectors, width = vectors * kLanes, steps = how.depth / 4;
  if (panels.storage == Storage::kFloat16) {
    return xnnpack::HalfToFloat(panels.weights, size_t{1} * panels.count * width * how.depth,
                                reinterpret_cast<float*>(out));
  }
  const int growth = 4 / ElementsPerStep(how.arithmetic);
  const bool applies_blocks = panels.blocks != nullptr && how.arithmetic == Arithmetic::kFloat;
  const int block_steps = applies_blocks ? panels.blocks->depth / 4 : steps;
  for (int panel = 0; panel < panels.count;
       ++panel, out += sizeof(I32x4) * vectors * steps * growth) {
    const std::byte* bytes = panels.weights + panel * panels.panel_bytes;
    if (panels.storage != Storage::kInt8) {
      std::byte* const to = growth == 1 ? out : spare;
      const auto unpack = panels.storage == Storage::kInt4 ? UnpackPanel<Storage::kInt4>
                                                           : UnpackPanel<Storage::kInt2>;
      unpack(bytes, steps, vectors, to);
      bytes = to;
    }
    const float* const block_scales = applies_blocks ? ReadBlockScales(panels, panel, 0) : nullptr;
    for (int v = 0; v < vectors && growth > 1; ++v) {
      const int column = panel * width + v * kLanes;
      const I32x4 zeros =
          how.zeros == nullptr ? I32x4{} : Load<I32x4>(how.zeros + panels.column + column);
      const I32x4* in = reinterpret_cast<const I32x4*>(bytes) + v;
      I32x4* to = reinterpret_cast<I32x4*>(out) + v;
      if (growth == 2) {
        WidenToInt16(in, steps, vectors, zeros, to);
        continue;
      }
      for (int step = 0; step < steps; step += block_steps) {
        F32x4 scales = Load(how.scales + panels.column + column);
        if (applies_blocks) scales *= Load(block_scales + step / block_steps * width + v * kLanes);
        WidenToFloat(in + step * vectors, block_steps, vectors, zeros, scales,
                     to + 4 * step * vectors);
      }
    }
  }
}

void ReadInt8(const std::byte* in, int bits, bool is_unsigned, size_t first, size_t count,
              int8_t* out) {
  constexpr size_t kBytes = sizeof(I8x16);
  const I8x16 flip = I8x16{} + static_cast<int8_t>(is_unsigned ? 0x80 : 0);
  size_t i = 0;
  for (; bits == 8 && i + kBytes <= count; i += kBytes)
    Store(out + i, Load<I8x16>(in + first + i) ^ flip);
  for (; bits == 4 && first % 2 == 0 && i + kBytes <= count; i += kBytes) {
    const auto pairs = LoadWidened<I16x8>(reinterpret_cast<const int8_t*>(in) + (first + i) / 2);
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
  const I16x8 zeros = I16x8{} + static_cast<int16_t>(zero);
  size_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes)
    Store(out + i, LoadWidened<I16x8>(in + i) - zeros);
  for (; i < count; ++i) out[i] = static_cast<int16_t>(in[i] - zero);
}

void NarrowPanel(const std::byte* panel, int steps, int vectors, Storage storage, std::byte* out) {
  const auto* in = reinterpret_cast<const I32x4*>(panel);
  if (storage == Storage::kFloat16) {
    const F32x4 scale = Pinned(0x1p-112F);
    for (int i = 0; i < steps * vectors; ++i) {
      const auto bits = As<I32x4>(Load(in + i) * scale);
      StoreLow64(out + i * sizeof bits / 2,
                 Pick(As<U8x16>(bits >> 13 | bits >> 31 << 15), kTileConstants.low_parts[0]));
    }
    return;
  }
  const int parts = WeightsPerByte(storage), bits = 8 / parts;
  const I32x4 low_bits = Splat(0x01010101 * ((1 << bits) - 1));
  for (int step = 0; step < steps; step += parts) {
    for (int v = 0; v < vectors; ++v, out += sizeof(I32x4)) {
      I32x4 packed{};
      for (int part = 0; part < std::min(parts, steps - step); ++part) {
        packed |= (Load<I32x4>(in + (step + part) * vectors + v) & low_bits) << (part * bits);
      }
      Store(out, packed);
    }
  }
}

bool AreFiniteHalves(const std::byte* halves, size_t count) {
  constexpr int16_t kExponent = 0x7c00;
  const I16x8 exponents = I16x8{} + kExponent;
  I16x8 found{};
  for (; count >= 2 * kLanes; count -= 2 * kLanes, halves += sizeof found) {
    found |= (Load<I16x8>(halves) & exponents) == exponents;
  }
  for (; count > 0; --count, halves += 2)
    found[0] |= (Load<int16_t>(halves) & kExponent) == kExponent;
  return __builtin_reduce_or(found) == 0;
}

}  // namespace flatrun::simd
