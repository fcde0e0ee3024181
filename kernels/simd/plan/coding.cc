#include "kernels/simd/plan/coding.h"

#include <algorithm>
#include <cmath>

namespace flatrun::simd {
namespace {

// Past these, a product of two scales, or one's inverse, is no longer a normal float.
constexpr float kLeastScale = 1e-15F;
constexpr float kGreatestScale = 1e15F;

int Lowest(Type type) { return type == Type::kUInt8 ? 0 : -(1 << (BitsOf(type) - 1)); }
int Highest(Type type) { return Lowest(type) + (1 << BitsOf(type)) - 1; }

}  // namespace

bool HasCoding(const Tensor& tensor) {
  if (tensor.type() == Type::kFloat32) return true;
  const Quantization& quantization = tensor.quantization();
  return kQuantizedTypes.Has(tensor.type()) && quantization.scales.size() == 1 &&
         quantization.scale() >= kLeastScale && quantization.scale() <= kGreatestScale &&
         quantization.zero_point() >= Lowest(tensor.type()) &&
         quantization.zero_point() <= Highest(tensor.type());
}

Coding OwnCoding(const Tensor& tensor) {
  if (tensor.type() == Type::kFloat32) return kReal;
  // A file may give a bool a scale, which means nothing.
  if (tensor.type() == Type::kBool) return {Type::kBool, 1, 0};
  return {tensor.type(), tensor.quantization().scale(), tensor.quantization().zero_point()};
}

Coding CodingAs(const Tensor& tensor, Type type) {
  const Coding own = OwnCoding(tensor);
  return {type, own.scale, type == Type::kInt16 ? 0 : own.zero - Lowest(own.type) + Lowest(type)};
}

Finish ClampTo(float min, float max) {
  const Finish::Mode mode = std::isfinite(max)   ? Finish::kClamp
                            : std::isfinite(min) ? Finish::kFloor
                                                 : Finish::kPlain;
  return {mode, min, max};
}

Finish FinishInto(const Tensor& tensor, const Coding& coding, const Activation& activation) {
  if (tensor.type() == Type::kFloat32) return ClampTo(activation.min, activation.max);
  const Coding own = OwnCoding(tensor);
  const float bias = kRoundingBias + static_cast<float>(coding.zero);
  const auto bound = [&](float real) {
    return bias + std::clamp<float>(std::round(real / own.scale), Lowest(own.type) - own.zero,
                                    Highest(own.type) - own.zero);
  };
  const Finish::Mode mode = coding.type == Type::kFloat32 ? Finish::kToReal
                            : coding.type == Type::kInt16 ? Finish::kToInt16
                                                          : Finish::kToByte;
  return {mode, bound(activation.min), bound(activation.max), 1 / own.scale, own.scale, bias};
}

}  // namespace flatrun::simd
