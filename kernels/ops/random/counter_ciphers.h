#pragma once

// Counter-based generators, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".

#include <array>
#include <cstdint>

namespace flatrun {

// Philox4x32-10. The words of each 64-bit number go in low first.
std::array<uint32_t, 4> Philox(uint64_t key, uint64_t counter, uint64_t stream);
// Threefry2x32-20.
std::array<uint32_t, 2> Threefry(uint64_t key, uint64_t counter);

}  // namespace flatrun
