#include "kernels/simd/micro/recode.h"

#include <type_traits>

#include "kernels/simd/micro/tile.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

constexpr int kVectors = 4;
constexpr size_t kStep = size_t{kVectors} * kLanes;

template <typename T>
void RecodeSteps(const std::byte* bytes, const Coding& from, size_t steps, const Finish& finish,
                 std::byte* out) {
  const auto* in = reinterpret_cast<const T*>(bytes);
  const VecI32 zero = Splat(from.zero);
  const VecF32 scale = Splat(from.scale);
  const size_t out_step = kStep * finish.element_size();
  for (; steps > 0; --steps, in += kStep, out += out_step) {
    Tile<1, kVectors> tile;
    tile.ForEach([&](VecF32& x, int, int c) {
      if constexpr (std::is_same_v<T, float>) {
        x = Load(in + c);
      } else if constexpr (std::is_same_v<T, bool>) {
        x = ToFloat(-(LoadWidened<VecI32>(reinterpret_cast<const uint8_t*>(in) + c) != 0));
      } else {
        x = ToFloat(LoadWidened<VecI32>(in + c) - zero) * scale;
      }
    });
    if constexpr (std::is_same_v<T, float>) ZeroNaNsToQuantize(tile, finish);
    FinishTile(tile, finish, 0, out, 0);
  }
}

}  // namespace

void Recode(const std::byte* in, const Coding& from, size_t count, const Finish& finish,
            std::byte* out) {
  const auto recode = from.type == Type::kFloat32 ? RecodeSteps<float>
                      : from.type == Type::kInt32 ? RecodeSteps<int32_t>
                      : from.type == Type::kBool  ? RecodeSteps<bool>
                      : from.type == Type::kInt16 ? RecodeSteps<int16_t>
                      : from.type == Type::kInt8  ? RecodeSteps<int8_t>
                                                  : RecodeSteps<uint8_t>;
  recode(in, from, count / kStep, finish, out);
  const size_t left = count % kStep, done = count - left;
  if (left == 0) return;
  const size_t in_size = BitsOf(from.type) / 8, out_size = finish.element_size();
  alignas(VecF32) std::byte last[kStep * sizeof(float)] = {};
  std::memcpy(last, in + done * in_size, left * in_size);
  recode(last, from, 1, finish, last);
  std::memcpy(out + done * out_size, last, left * out_size);
}

}  // namespace flatrun::simd::FLATRUN_ISA
