#include "core/base/allocator.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/base/headroom.h"
#include "core/base/limits.h"
#include "core/base/sanitizer.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace flatrun {
namespace {

void* AllocateAligned(size_t bytes) {
#ifdef __linux__
  // Kernels stream through weights and the arena, and would miss the TLB at every small page.
  constexpr size_t kHugePage = size_t{2} << 20;
  if (bytes >= kHugePage) {
    void* data = nullptr;
    if (posix_memalign(&data, kHugePage, bytes) != 0) return nullptr;
    madvise(data, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
    return data;
  }
#endif
  return std::aligned_alloc(kAlignment, bytes);
}

}  // namespace

Status Allocator::Take(uint64_t bytes) {
  if (bytes > kMaxBufferBytes)
    return OverLimit("out of memory for {} bytes; the most is {}", bytes, kMaxBufferBytes);
  // Checked and counted in one step, since interpreters on several threads share the model's cap.
  size_t before = used();
  do {
    if (before + bytes > cap_) {
      return OverLimit("{} more bytes would pass the model's memory cap of {}", bytes, cap_);
    }
  } while (!used_.compare_exchange_weak(before, before + bytes));
  const Status status = parent_ == nullptr ? Ok() : parent_->Take(bytes);
  if (!status.ok()) used_ -= bytes;
  return status;
}

Status Allocator::CheckRoom(uint64_t bytes) {
  FLATRUN_TRY(Take(bytes));
  GiveBack(bytes);
  return Ok();
}

void Allocator::GiveBack(size_t bytes) {
  used_ -= bytes;
  if (parent_ != nullptr) parent_->GiveBack(bytes);
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(allocator_, other.allocator_);
  return *this;
}

Status Buffer::Reserve(Allocator& allocator, uint64_t bytes) {
  if (data_ != nullptr && bytes <= size_) return Ok();
  Release();
  FLATRUN_TRY(allocator.Take(bytes));
  const size_t usable = bytes + kSpareBytes, rounded = RoundUp(usable, kAlignment);
  data_ = AllocateAligned(rounded);
  if (data_ == nullptr) {
    allocator.GiveBack(bytes);
    return OverLimit("out of memory for {} bytes", bytes);
  }
  Forbid(data() + usable, rounded - usable);
  size_ = bytes;
  allocator_ = &allocator;
  // It must not have taken what `new` may need.
  const Status status = Headroom::Check();
  if (!status.ok()) Release();
  return status;
}

Status Buffer::Grow(Allocator& allocator, uint64_t bytes) {
  if (data_ != nullptr && bytes <= size_) return Ok();
  Buffer larger;
  // The room to spare is given up before the request is.
  if (!larger.Reserve(allocator, std::max(bytes, uint64_t{size_} * 3 / 2)).ok()) {
    FLATRUN_TRY(larger.Reserve(allocator, bytes));
  }
  if (size_ > 0) std::memcpy(larger.data_, data_, size_);
  *this = std::move(larger);
  return Ok();
}

void Buffer::ChargeTo(Allocator& sibling) {
  allocator_->used_ -= size_;
  allocator_ = &sibling;
  allocator_->used_ += size_;
}

void Buffer::Release() {
  if (data_ == nullptr) return;
  std::free(std::exchange(data_, nullptr));
  allocator_->GiveBack(std::exchange(size_, 0));
}

}  // namespace flatrun
