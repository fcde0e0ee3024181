#include "kernels/ops/random/counter_ciphers.h"

#include <bit>

namespace flatrun {
namespace {

uint32_t Low(uint64_t value) { return static_cast<uint32_t>(value); }
uint32_t High(uint64_t value) { return value >> 32; }

}  // namespace

[[gnu::flatten]] std::array<uint32_t, 4> Philox(uint64_t key, uint64_t counter, uint64_t stream) {
  std::array x = {Low(counter), High(counter), Low(stream), High(stream)};
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t a = uint64_t{0xD2511F53} * x[0], b = uint64_t{0xCD9E8D57} * x[2];
    x = {High(b) ^ x[1] ^ (Low(key) + round * 0x9E3779B9), Low(b),
         High(a) ^ x[3] ^ (High(key) + round * 0xBB67AE85), Low(a)};
  }
  return x;
}

[[gnu::flatten]] std::array<uint32_t, 2> Threefry(uint64_t key, uint64_t counter) {
  static constexpr std::array<uint8_t, 8> kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  const std::array keys = {Low(key), High(key), Low(key) ^ High(key) ^ 0x1BD11BDA};
  uint32_t a = Low(counter) + keys[0], b = High(counter) + keys[1];
  for (int round = 0; round < 20; ++round) {
    a += b;
    b = std::rotl(b, kRotations[round % 8]) ^ a;
    if (round % 4 != 3) continue;
    const int injection = round / 4 + 1;
    a += keys[injection % 3];
    b += keys[(injection + 1) % 3] + injection;
  }
  return {a, b};
}

}  // namespace flatrun
