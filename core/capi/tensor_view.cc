#include "core/capi/tensor_view.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/graph/strings.h"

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

TfLiteAllocationType AllocationOf(Subgraph& subgraph, int index) {
  const TensorInfo& info = subgraph.tensor(index).info();
  const TensorState& state = subgraph.tensor_state(index);
  if (info.is_constant) return kTfLiteMmapRo;
  if (state.known != Known::kInRun) return kTfLitePersistentRo;
  if (info.is_variable) return kTfLiteArenaRwPersistent;
  const bool is_late = state.producer != kAbsent && subgraph.node(state.producer).is_late;
  return is_late || info.type == Type::kString ? kTfLiteDynamic : kTfLiteArenaRw;
}

}  // namespace

TensorView::TensorView(Subgraph& subgraph, int index, const Reporter& reporter)
    : TfLiteTensor{},
      tensor_(subgraph.tensor(index)),
      reporter_(reporter),
      is_input_(std::ranges::count(subgraph.graph().inputs, index) > 0) {
  const TensorInfo& info = tensor_.info();
  type = kTypes[static_cast<int>(info.type)];
  dims = reinterpret_cast<TfLiteIntArray*>(dims_.data());
  allocation_type = AllocationOf(subgraph, index);
  name = AsCString(info.name);
  buffer_handle = kNoBuffer;
  is_variable = info.is_variable;
  signature_[0] = info.shape.rank();
  for (int axis = 0; axis < info.shape.rank(); ++axis) {
    signature_[1 + axis] = (info.dynamic_axes >> axis & 1) != 0 ? -1 : info.shape[axis];
  }
  dims_signature = reinterpret_cast<TfLiteIntArray*>(signature_.data());
  if (tensor_.is_quantized()) DescribeQuantization();
}

void TensorView::DescribeQuantization() {
  const Quantization& source = tensor_.quantization();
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

void TensorView::Update(bool is_allocated) {
  dims_[0] = tensor_.rank();
  std::ranges::copy(tensor_.dims(), dims_.begin() + 1);
  bytes = tensor_.byte_size();
  data.data = is_allocated || allocation_type == kTfLiteMmapRo ? tensor_.bytes() : nullptr;
}

Status TensorView::CheckCopy(const void* other, size_t size, size_t expected_size) const {
  if (data.data == nullptr) return Invalid("{} has no data; is it allocated?", tensor_);
  if (size != expected_size) return Invalid("{} has {} bytes, not {}", tensor_, bytes, size);
  return other == nullptr && size > 0 ? Invalid("the buffer for {} is null", tensor_) : Ok();
}

Status TensorView::Write(const void* from, size_t size) {
  const bool holds_strings = type == kTfLiteString;
  FLATRUN_TRY(CheckCopy(from, size, holds_strings ? size : bytes));
  if (allocation_type == kTfLiteMmapRo || allocation_type == kTfLitePersistentRo ||
      (holds_strings && !is_input_)) {
    return Invalid("{} is read-only", tensor_);
  }
  if (!holds_strings) {
    if (size > 0) std::memmove(data.data, from, size);
    return Ok();
  }
  // A copy is aligned, and can be checked before the old strings are lost.
  Allocator allocator;
  Buffer strings;
  FLATRUN_TRY(strings.Reserve(allocator, size));
  std::copy_n(static_cast<const std::byte*>(from), size, strings.data());
  FLATRUN_TRY(CheckStrings({strings.data(), size}, tensor_.count()).At("input {}", tensor_));
  const Status status = tensor_.ReserveStrings(size);
  Update(true);
  if (status.ok()) std::copy_n(strings.data(), size, tensor_.bytes());
  return status;
}

TfLiteStatus TensorView::CopyFrom(const void* from, size_t size) {
  return reporter_.Report(Write(from, size));
}

TfLiteStatus TensorView::CopyTo(void* to, size_t size) const {
  const Status status = CheckCopy(to, size, bytes);
  if (status.ok() && size > 0) std::memmove(to, data.data, size);
  return reporter_.Report(status);
}

}  // namespace flatrun::capi
