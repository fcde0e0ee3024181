#include "kernels/ops/common/elements.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/ops/common/float8.h"
#include "kernels/ops/common/lanes.h"

namespace flatrun {
namespace {

template <typename To, typename From>
To CastTo(From x) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    return std::isnan(x) ? 0 : static_cast<To>(x);
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<float>(x));
  } else if constexpr (std::is_class_v<From>) {
    return CastTo<To>(static_cast<float>(x));
  } else {
    return static_cast<To>(x);
  }
}

template <typename To>
Lanes<To> Saturate(Lanes<float> x) {
  using Limits = std::numeric_limits<To>;
  constexpr float kLeast = Limits::min();
  // The greatest int32 is no float, so this is the float below it.
  constexpr float kGreatest = sizeof(To) == 4 ? 0x1p31F - 128 : Limits::max();
  const Lanes<float> inside = x > kLeast ? (x < kGreatest ? x : kGreatest) : kLeast;
  const Lanes<int32_t> whole = ConvertLanes<int32_t>(x == x ? inside : 0);
  return ConvertLanes<To>(sizeof(To) == 4 ? (x > kGreatest ? INT32_MAX : whole) : whole);
}

constexpr uint32_t kRebias = (127 - 15) << 23;
constexpr Lanes<uint32_t> kInfiniteHalves = 0x7c00;

Lanes<float> WidenHalves(Lanes<uint16_t> halves) {
  const Lanes<uint32_t> bits = ConvertLanes<uint32_t>(halves), magnitude = bits & 0x7fff;
  const Lanes<float> tiny = ConvertLanes<float>(ConvertLanes<int32_t>(magnitude)) * 0x1p-24F;
  const Lanes<uint32_t> normal = (magnitude << 13) + kRebias;
  const Lanes<uint32_t> large = magnitude < kInfiniteHalves ? normal : normal | 0x7f800000;
  const auto size = magnitude < 0x400 ? std::bit_cast<Lanes<uint32_t>>(tiny) : large;
  return std::bit_cast<Lanes<float>>(size | (bits ^ magnitude) << 16);
}

Lanes<uint32_t> ShiftRoundingToEven(Lanes<uint32_t> bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

Lanes<uint16_t> NarrowToHalves(Lanes<float> x) {
  const Lanes<float> size = __builtin_elementwise_abs(x);
  // Beside 0.5, a float's last bit is worth 2^-24, as is that of a subnormal half.
  const auto tiny = std::bit_cast<Lanes<uint32_t>>(size + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  const auto normal = ShiftRoundingToEven(std::bit_cast<Lanes<uint32_t>>(size) - kRebias, 13);
  const auto magnitude =
      size < 0x1p-14F ? tiny : __builtin_elementwise_min(normal, kInfiniteHalves);
  const auto sign = std::bit_cast<Lanes<uint32_t>>(x) >> 16 & 0x8000;
  return ConvertLanes<uint16_t>(sign | (x == x ? magnitude : 0x7e00));
}

template <typename T>
constexpr bool kFitsInt32 = std::is_integral_v<T> && std::numeric_limits<T>::digits < 32;

template <typename From, typename To>
[[gnu::flatten]] void Convert(const From* in, To* out, int count) {
  if constexpr (std::is_same_v<From, To>) {
    std::copy_n(in, count, out);
  } else if constexpr (kFitsInt32<From> && std::is_same_v<To, float>) {
    MapLanes(in, out, count, [](auto x) { return ConvertLanes<To>(ConvertLanes<int32_t>(x)); });
  } else if constexpr (std::is_same_v<From, float> && kFitsInt32<To>) {
    MapLanes(in, out, count, [](auto x) { return Saturate<To>(x); });
  } else if constexpr (std::is_same_v<From, Float16> && std::is_same_v<To, float>) {
    MapLanes(&in->bits, out, count, [](auto x) { return WidenHalves(x); });
  } else if constexpr (std::is_same_v<From, float> && std::is_same_v<To, Float16>) {
    MapLanes(in, &out->bits, count, [](auto x) { return NarrowToHalves(x); });
  } else if constexpr ((std::is_floating_point_v<From> && std::is_floating_point_v<To>) ||
                       (std::is_integral_v<From> && std::is_integral_v<To> &&
                        (kFitsInt32<From> || kFitsInt32<To>))) {
    MapLanes(in, out, count, [](auto x) { return ConvertLanes<To>(x); });
  } else {
    for (int i = 0; i < count; ++i) out[i] = CastTo<To>(in[i]);
  }
}

// Calls `visit` with the data of a tensor that is an array of real numbers, and says if it did.
template <typename AnyTensor, typename Visit>
bool VisitArray(AnyTensor& tensor, Visit visit) {
  const auto try_each = [&]<typename... T>() {
    return ((tensor.type() == TypeOf<T>() && (visit(tensor.template data<T>()), true)) || ...);
  };
  return try_each.template operator()<float, int8_t, uint8_t, int32_t, int64_t, int16_t, Float16,
                                      double, uint16_t, uint32_t, uint64_t, BFloat16>();
}

double ReadRareElement(const Tensor& tensor, int i) {
  if (tensor.type() == Type::kComplex64) return tensor.data<float>()[2 * i];
  if (tensor.type() == Type::kComplex128) return tensor.data<double>()[2 * i];
  if (kSubByteTypes.Has(tensor.type())) return static_cast<double>(tensor.IndexAt(i));
  return DecodeFloat8(tensor.type(), tensor.data<uint8_t>()[i]);
}

void WritePacked(Tensor& tensor, int i, int64_t value) {
  const int bits = BitsOf(tensor.type()), shift = i % (8 / bits) * bits;
  uint8_t& byte = tensor.data<uint8_t>()[i / (8 / bits)];
  byte = (shift == 0 ? 0 : byte & ((1 << shift) - 1)) | (value & ((1 << bits) - 1)) << shift;
}

void WriteRareElement(Tensor& tensor, int i, double value) {
  const Type type = tensor.type();
  if (type == Type::kComplex64) {
    tensor.data<std::array<float, 2>>()[i] = {static_cast<float>(value), 0};
  } else if (type == Type::kComplex128) {
    tensor.data<std::array<double, 2>>()[i] = {value, 0};
  } else if (kSubByteTypes.Has(type)) {
    const int values = 1 << BitsOf(type), least = type == Type::kUInt4 ? 0 : -values / 2;
    WritePacked(tensor, i, std::clamp(CastTo<int32_t>(value), least, least + values - 1));
  } else {
    tensor.data<uint8_t>()[i] = EncodeFloat8(type, value);
  }
}

template <typename T>
void Read(const Tensor& tensor, int first, T* out, int count) {
  if (count == 0) return;
  // A file, or a caller in C, may hold true as any byte but 0.
  if (tensor.type() == Type::kBool) {
    return MapLanes(tensor.data<uint8_t>() + first, out, count,
                    [](auto x) { return ConvertLanes<T>(-(x != 0)); });
  }
  if (VisitArray(tensor, [=](const auto* in) { Convert(in + first, out, count); })) return;
  for (int i = 0; i < count; ++i) out[i] = CastTo<T>(ReadRareElement(tensor, first + i));
}

template <typename T>
void Write(Tensor& tensor, int first, const T* values, int count) {
  if (count == 0) return;
  if (tensor.type() == Type::kBool) {
    return MapLanes(values, tensor.data<uint8_t>() + first, count,
                    [](auto x) { return ConvertLanes<uint8_t>(-(x != 0)); });
  }
  if (VisitArray(tensor, [=](auto* out) { Convert(values, out + first, count); })) return;
  for (int i = 0; i < count; ++i) {
    if (std::is_integral_v<T> && kSubByteTypes.Has(tensor.type())) {
      WritePacked(tensor, first + i, static_cast<int64_t>(values[i]));
    } else {
      WriteRareElement(tensor, first + i, static_cast<double>(values[i]));
    }
  }
}

}  // namespace

void ReadElements(const Tensor& tensor, int first, std::span<float> out) {
  Read(tensor, first, out.data(), out.size());
}

void ReadElements(const Tensor& tensor, int first, std::span<double> out) {
  Read(tensor, first, out.data(), out.size());
}

void ReadElements(const Tensor& tensor, int first, std::span<int64_t> out) {
  Read(tensor, first, out.data(), out.size());
}

void WriteElements(Tensor& tensor, int first, std::span<const float> values) {
  Write(tensor, first, values.data(), values.size());
}

void WriteElements(Tensor& tensor, int first, std::span<const double> values) {
  Write(tensor, first, values.data(), values.size());
}

void WriteElements(Tensor& tensor, int first, std::span<const int64_t> values) {
  Write(tensor, first, values.data(), values.size());
}

}  // namespace flatrun
