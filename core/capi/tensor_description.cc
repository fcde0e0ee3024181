#include "core/capi/tensor_description.h"

#include <algorithm>
#include <bit>

#include "core/runtime/delegate.h"

namespace flatrun::capi {
namespace {

// Programs that are already compiled read these fields.
constexpr size_t ByPointerWidth(size_t wide, size_t narrow) {
  return sizeof(void*) == 8 ? wide : narrow;
}
static_assert(offsetof(TfLiteTensor, data) == ByPointerWidth(8, 4) &&
              offsetof(TfLiteTensor, dims) == ByPointerWidth(16, 8) &&
              offsetof(TfLiteTensor, params) == ByPointerWidth(24, 12) &&
              offsetof(TfLiteTensor, allocation_type) == ByPointerWidth(32, 20) &&
              offsetof(TfLiteTensor, bytes) == ByPointerWidth(40, 24) &&
              offsetof(TfLiteTensor, allocation) == ByPointerWidth(48, 28) &&
              offsetof(TfLiteTensor, name) == ByPointerWidth(56, 32) &&
              offsetof(TfLiteTensor, delegate) == ByPointerWidth(64, 36) &&
              offsetof(TfLiteTensor, buffer_handle) == ByPointerWidth(72, 40) &&
              offsetof(TfLiteTensor, data_is_stale) == ByPointerWidth(76, 44) &&
              offsetof(TfLiteTensor, is_variable) == ByPointerWidth(77, 45) &&
              offsetof(TfLiteTensor, quantization) == ByPointerWidth(80, 48) &&
              offsetof(TfLiteTensor, sparsity) == ByPointerWidth(96, 56) &&
              offsetof(TfLiteTensor, dims_signature) == ByPointerWidth(104, 60) &&
              sizeof(TfLiteTensor) == ByPointerWidth(112, 64));

// By Type.
constexpr std::array<TfLiteType, kTypeCount> kTypes = {
    kTfLiteFloat32, kTfLiteFloat16,      kTfLiteInt32,     kTfLiteUInt8,     kTfLiteInt64,
    kTfLiteString,  kTfLiteBool,         kTfLiteInt16,     kTfLiteComplex64, kTfLiteInt8,
    kTfLiteFloat64, kTfLiteComplex128,   kTfLiteUInt64,    kTfLiteResource,  kTfLiteVariant,
    kTfLiteUInt32,  kTfLiteUInt16,       kTfLiteInt4,      kTfLiteBFloat16,  kTfLiteInt2,
    kTfLiteUInt4,   kTfLiteFloat8E4M3FN, kTfLiteFloat8E5M2};

}  // namespace

TfLiteType CTypeOf(Type type) { return kTypes[static_cast<int>(type)]; }

Result<Type> TypeOfCode(TfLiteType code) {
  const auto index = std::ranges::find(kTypes, code) - kTypes.begin();
  if (index == kTypeCount) return Invalid("a tensor's TfLiteType is {}", static_cast<int>(code));
  return static_cast<Type>(index);
}

TensorDescription::TensorDescription(const Tensor& tensor) : TfLiteTensor{} {
  const TensorInfo& info = tensor.info();
  type = CTypeOf(info.type);
  name = AsCString(info.name);
  buffer_handle = kNoBuffer;
  is_variable = info.is_variable;
  signature_[0] = info.shape.rank();
  for (int axis = 0; axis < info.shape.rank(); ++axis) {
    signature_[1 + axis] = (info.dynamic_axes >> axis & 1) != 0 ? -1 : info.shape[axis];
  }
  dims_signature = reinterpret_cast<TfLiteIntArray*>(signature_.data());
  if (tensor.is_quantized()) DescribeQuantization(info.quantization);
}

void TensorDescription::DescribeQuantization(const Quantization& source) {
  const int count = static_cast<int>(source.scales.size());
  scales_ = zero_points_ = {count};
  for (int channel = 0; channel < count; ++channel) {
    scales_.push_back(std::bit_cast<int>(source.scale(channel)));
    zero_points_.push_back(source.zero_point(channel));
  }
  affine_ = {reinterpret_cast<TfLiteFloatArray*>(scales_.data()),
             reinterpret_cast<TfLiteIntArray*>(zero_points_.data()), source.axis};
  quantization = {kTfLiteAffineQuantization, &affine_};
  if (count == 1) params = {source.scale(), source.zero_point()};
}

}  // namespace flatrun::capi
