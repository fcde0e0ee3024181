#pragma once

#include <cstdint>
#include <string_view>

#include "binding/host.h"
#include "core/base/status.h"
#include "core/graph/graph.h"

namespace flatrun {

// What JavaScript has put in the room that `argument_reserve` gave it.
std::string_view Argument();
// Null if there is no room.
void* argument_reserve(size_t bytes);

// An answer of several parts, as 32-bit words. It is valid until the thread begins the next one.
// Unless JavaScript sees all memory, it holds copies of all that it refers to, and its first word
// is its length.
class Reply {
 public:
  void Word(uint32_t word);
  void Real(double value);
  void Size(size_t bytes) { sizeof bytes == 4 ? Word(bytes) : Real(static_cast<double>(bytes)); }
  void Address(const void* address) { Size(reinterpret_cast<uintptr_t>(address)); }
  // An address and a count.
  template <typename T>
  void View(const T* items, size_t count) {
    kSharesMemory ? Refer(items, count) : Copy(items, count, count * sizeof(T));
  }
  void Text(std::string_view text) { View(text.data(), text.size()); }
  // For text that will be gone before the reply is read.
  void CopyText(std::string_view text);
  void Describe(const Graph& graph, int tensor);

  size_t size() const { return size_; }
  void Truncate(size_t size) { size_ = size; }
  // Null if a long one found no room.
  const uint32_t* words() const;

 private:
  uint32_t* Extend(size_t words);
  void Refer(const void* items, size_t count);
  void Copy(const void* items, size_t count, size_t bytes);

  size_t size_ = kSharesMemory ? 0 : 1;
  bool is_whole_ = true;
};

}  // namespace flatrun
