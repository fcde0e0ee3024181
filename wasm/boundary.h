#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/status.h"
#include "core/graph/graph.h"

// js/runtime/exports.ts declares the other side of both.
#define FLATRUN_EXPORT(name) [[clang::export_name(#name), gnu::used]]
#define FLATRUN_IMPORT(name) extern "C" [[clang::import_module("host"), clang::import_name(#name)]]

namespace flatrun::wasm {

// What JavaScript has put in the room that `argument_reserve` gave it.
std::string_view Argument();

// An answer of several parts, as 32-bit words. It is valid until the next one is begun.
class Reply {
 public:
  void Word(uint32_t word);
  void Real(double value);
  void Address(const void* address);
  // An address and a count: the items are not copied.
  void View(const void* items, size_t count);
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

  size_t size_ = 0;
  bool is_whole_ = true;
};

}  // namespace flatrun::wasm
