#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "core/base/status.h"

namespace flatrun {

using Bytes = std::span<const std::byte>;

// Vector kernels may read, but never write, this far past the end of any tensor: the widest vector.
#ifdef __x86_64__
constexpr size_t kSpareBytes = 64;
#else
constexpr size_t kSpareBytes = 16;
#endif
constexpr size_t kAlignment = 64;

template <typename T>
constexpr T DivideUp(T value, std::type_identity_t<T> step) {
  return value / step + (value % step > 0 ? 1 : 0);
}

template <typename T>
constexpr T RoundUp(T value, std::type_identity_t<T> step) {
  return DivideUp(value, step) * step;
}

// Counts the memory that a model sizes, and refuses what passes its cap or its parent's.
class Allocator {
 public:
  explicit Allocator(uint64_t cap = UINT64_MAX, Allocator* parent = nullptr)
      : cap_(cap), parent_(parent) {}

  uint64_t cap() const { return cap_; }
  size_t used() const { return used_.load(std::memory_order_relaxed); }
  // Fails as taking so many more bytes would, but takes none.
  Status CheckRoom(uint64_t bytes);

 private:
  friend class Buffer;
  Status Take(uint64_t bytes);
  void GiveBack(size_t bytes);

  std::atomic<size_t> used_ = 0;
  uint64_t cap_;
  Allocator* parent_;
};

// Owned, uninitialised bytes, aligned to kAlignment and followed by kSpareBytes.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer() { Release(); }

  // Makes room for at least `bytes`. The contents are lost if it has to grow.
  Status Reserve(Allocator& allocator, uint64_t bytes);
  // The same, but the contents stay, and it grows by a share of its size.
  Status Grow(Allocator& allocator, uint64_t bytes);
  void Release();
  // Lets the bytes outlive their allocator: from now on they count against one with the same
  // parent.
  void ChargeTo(Allocator& sibling);

  template <typename T = std::byte>
  T* data() const {
    return static_cast<T*>(data_);
  }
  size_t size() const { return size_; }

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
  Allocator* allocator_ = nullptr;
};

}  // namespace flatrun
