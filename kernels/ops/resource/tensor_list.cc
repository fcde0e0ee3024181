#include "kernels/ops/resource/tensor_list.h"

#include <algorithm>

namespace flatrun {

struct TensorList::Write {
  Shape shape;
  size_t offset, byte_size;
  int previous;  // The write to the same index before this one, or kAbsent.
};

struct TensorList::Log {
  explicit Log(Allocator& source) : allocator(source) {}

  Allocator& allocator;
  Buffer writes, bytes;
  Buffer latest;  // For each index, its last write or kAbsent.
  int write_count = 0, index_count = 0;
  size_t bytes_used = 0;
};

Status TensorList::Start(Allocator& allocator, Type type, const PartialShape& item_shape,
                         int64_t size) {
  type_ = type;
  item_shape_ = item_shape;
  log_ = std::make_shared<Log>(allocator);
  size_ = seen_ = 0;
  return Resize(size);
}

const TensorList::Write* TensorList::Find(int index) const {
  const Write* writes = log_->writes.data<Write>();
  int write = log_->latest.data<int>()[index];
  while (write >= seen_) write = writes[write].previous;
  return write == kAbsent ? nullptr : &writes[write];
}

bool TensorList::Get(int index, Tensor& view) const {
  const Write* write = Find(index);
  if (write == nullptr || !view.SetShape(write->shape).ok()) return false;
  view.Borrow(log_->bytes.data() + write->offset, write->byte_size);
  return true;
}

Status TensorList::Set(int index, const Tensor& item) {
  // Either another copy has written since, or most of the log has been overwritten.
  if (seen_ < log_->write_count || seen_ / 4 > size_) FLATRUN_TRY(Rewrite());
  return Append(index, item.shape(), {item.bytes(), item.byte_size()});
}

Status TensorList::Resize(int64_t size) {
  if (size < 0) return Invalid("a list cannot have {} items", size);
  if (size > kMaxTensorSize) return OverLimit("a list has more than {} items", kMaxTensorSize);
  // Items that were cut off must not come back.
  bool uncovers = false;
  for (int i = size_; i < std::min<int64_t>(size, log_->index_count); ++i) {
    uncovers |= Find(i) != nullptr;
  }
  if (uncovers) FLATRUN_TRY(Rewrite());
  if (size > log_->index_count) {
    FLATRUN_TRY(log_->latest.Grow(log_->allocator, size * sizeof(int)));
    std::fill(log_->latest.data<int>() + log_->index_count, log_->latest.data<int>() + size,
              kAbsent);
    log_->index_count = static_cast<int>(size);
  }
  size_ = static_cast<int>(size);
  return Ok();
}

Status TensorList::Append(int index, const Shape& shape, Bytes bytes) {
  Log& log = *log_;
  const uint64_t end = log.bytes_used + RoundUp<uint64_t>(bytes.size(), sizeof(int64_t));
  FLATRUN_TRY(log.bytes.Grow(log.allocator, end));
  FLATRUN_TRY(log.writes.Grow(log.allocator, (log.write_count + uint64_t{1}) * sizeof(Write)));
  std::ranges::copy(bytes, log.bytes.data() + log.bytes_used);
  int& latest = log.latest.data<int>()[index];
  log.writes.data<Write>()[log.write_count] = {shape, log.bytes_used, bytes.size(), latest};
  log.bytes_used = static_cast<size_t>(end);
  latest = log.write_count;
  seen_ = ++log.write_count;
  return Ok();
}

Status TensorList::Rewrite() {
  const TensorList old = *this;
  FLATRUN_TRY(Start(old.log_->allocator, type_, old.item_shape_, old.size_));
  for (int index = 0; index < size_; ++index) {
    const Write* write = old.Find(index);
    if (write == nullptr) continue;
    FLATRUN_TRY(
        Append(index, write->shape, {old.log_->bytes.data() + write->offset, write->byte_size}));
  }
  return Ok();
}

}  // namespace flatrun
