#include "core/runtime/tensor.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/graph/strings.h"

namespace flatrun {

int64_t Tensor::IndexAt(int i) const {
  switch (type()) {
    case Type::kInt32:
    case Type::kResource:
      return data<int32_t>()[i];
    case Type::kUInt32:
      return data<uint32_t>()[i];
    case Type::kInt64:
    case Type::kUInt64:
      return data<int64_t>()[i];
    case Type::kInt16:
      return data<int16_t>()[i];
    case Type::kUInt16:
      return data<uint16_t>()[i];
    case Type::kInt8:
      return data<int8_t>()[i];
    case Type::kUInt4:
      return data<uint8_t>()[i / 2] >> (i % 2 * 4) & 15;
    case Type::kInt4:
      return static_cast<int8_t>(data<uint8_t>()[i / 2] << (4 - i % 2 * 4)) >> 4;
    case Type::kInt2:
      return static_cast<int8_t>(data<uint8_t>()[i / 4] << (6 - i % 4 * 2)) >> 6;
    default:
      return data<uint8_t>()[i];
  }
}

std::string_view Tensor::StringAt(int i) const { return flatrun::StringAt(data_, i); }

Status Tensor::SetShape(const Shape& shape) {
  FLATRUN_TRY(shape.Check());
  const int count = Count(shape);
  const uint64_t bytes = ByteSize(type(), count);
  if (bytes > kMaxTensorSize) {
    return OverLimit("{}{} takes more than {} bytes", type(), shape, kMaxTensorSize);
  }
  if (type() == Type::kString && count > kMaxStrings) {
    return OverLimit("{} strings; the most is {}", count, kMaxStrings);
  }
  const Quantization& scaling = quantization();
  if (scaling.per_channel() && (scaling.axis >= shape.rank() ||
                                std::cmp_not_equal(shape[scaling.axis], scaling.scales.size()))) {
    return Invalid("the {} scales of \"{}\" do not fit {}", scaling.scales.size(), info_->name,
                   shape);
  }
  const bool outgrows = type() == Type::kString ? count > count_ : bytes > buffer_.size();
  if (outgrows && data_ == buffer_.data()) data_ = nullptr;
  shape_ = shape;
  count_ = count;
  byte_size_ = bytes;
  return Ok();
}

Status Tensor::SetShapeLike(const Tensor& source) {
  if (source.type() != type()) return Invalid("{} cannot take the value of {}", *this, source);
  return SetShape(source.shape());
}

Status Tensor::Allocate() {
  if (type() == Type::kString) {
    return SetStrings([](int) { return std::string_view(); });
  }
  return ReserveBytes(byte_size_);
}

Status Tensor::ReserveBytes(uint64_t bytes) {
  const Status status = buffer_.Reserve(*allocator_, bytes);
  data_ = buffer_.data();
  return status;
}

Status Tensor::Resize(const Shape& shape) {
  FLATRUN_TRY(SetShape(shape));
  return Allocate();
}

Status Tensor::Clear() {
  object = nullptr;
  FLATRUN_TRY(Allocate());
  if (type() == Type::kString) return Ok();
  std::memset(data_, type() == Type::kInt8 ? quantization().zero_point() : 0, byte_size_);
  return Ok();
}

void Tensor::Borrow(const std::byte* data, size_t string_bytes) {
  data_ = const_cast<std::byte*>(data);
  if (type() == Type::kString) byte_size_ = string_bytes;
}

Buffer Tensor::TakeBuffer() {
  data_ = nullptr;
  return std::move(buffer_);
}

void Tensor::SwapData(Tensor& other) {
  std::swap(byte_size_, other.byte_size_);
  std::swap(data_, other.data_);
  std::swap(buffer_, other.buffer_);
  std::swap(object, other.object);
}

Status Tensor::CopyFrom(const Tensor& source) {
  if (&source == this) return Ok();
  FLATRUN_TRY(SetShapeLike(source));
  FLATRUN_TRY(type() == Type::kString ? ReserveStrings(source.byte_size()) : Allocate());
  if (byte_size_ > 0 && data_ != source.data_) std::memcpy(data_, source.data_, byte_size_);
  object = source.object;
  return Ok();
}

Status Tensor::ReserveStrings(uint64_t bytes) {
  if (bytes > kMaxTensorSize) {
    return OverLimit("the strings of {} take more than {} bytes", *this, kMaxTensorSize);
  }
  const Status status = buffer_.Reserve(*allocator_, bytes);
  Borrow(buffer_.data(), status.ok() ? bytes : 0);
  return status;
}

Status Tensor::SetStrings(FunctionRef<std::string_view(int)> string_at) {
  const uint64_t header = (uint64_t{1} * count_ + 2) * 4;
  uint64_t total = header;
  for (int i = 0; i < count_ && total <= kMaxTensorSize; ++i) total += string_at(i).size();
  FLATRUN_TRY(ReserveStrings(total));
  int32_t* words = data<int32_t>();
  words[0] = count_;
  words[1] = static_cast<int32_t>(header);
  for (int i = 0; i < count_; ++i) {
    const std::string_view text = string_at(i);
    std::ranges::copy(text, data<char>() + words[i + 1]);
    words[i + 2] = words[i + 1] + static_cast<int32_t>(text.size());
  }
  return Ok();
}

void AppendTo(std::string& out, const Tensor& tensor) {
  AppendFormat(out, "\"{}\" {}{}", {tensor.info().name, tensor.type(), tensor.shape()});
}

}  // namespace flatrun
