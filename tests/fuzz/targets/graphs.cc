// libFuzzer, with mutations that keep a file well-formed.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "core/graph/reader.h"
#include "tests/fuzz/examine.h"
#include "tests/fuzz/mutations.h"

namespace {

flatrun::Bytes View(const uint8_t* data, size_t size) {
  return std::as_bytes(std::span(data, size));
}

// The size of the file, or 0 if it does not fit or would be refused unrun.
size_t Deliver(const flatrun::test::ModelFile& file, uint8_t* out, size_t room) {
  flatrun::Model model;
  if (file.size() > room || !flatrun::ReadModel({file}, model).ok()) return 0;
  std::ranges::copy(file, reinterpret_cast<std::byte*>(out));
  return file.size();
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  return Deliver(flatrun::test::Mutate(View(data, size), seed), data, room);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size,
                                            const uint8_t* second, size_t second_size, uint8_t* out,
                                            size_t room, unsigned seed) {
  // libFuzzer asks for a splice as often as for a mutation, and large graphs seldom run to the end.
  const flatrun::Bytes file = View(first, first_size);
  return Deliver(seed % 4 == 0 ? flatrun::test::Splice(file, View(second, second_size), seed)
                               : flatrun::test::Mutate(file, seed),
                 out, room);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string disagreement = flatrun::test::Disagreement(View(data, size));
  if (disagreement.empty()) return 0;
  std::fprintf(stderr, "SUMMARY: %s\n", disagreement.c_str());
  std::abort();
}
