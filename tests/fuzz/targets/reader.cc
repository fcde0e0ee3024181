// libFuzzer's own mutations of the bytes of a file.
#include <cstdint>

#include "tests/fuzz/examine.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  flatrun::test::Exercise(std::as_bytes(std::span(data, size)));
  return 0;
}
