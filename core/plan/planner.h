#pragma once

#include <cstdint>
#include <span>

namespace flatrun {

// Memory that is needed from step `first` to step `last`, both included.
struct Block {
  uint64_t bytes = 0;
  int first = 0;
  int last = 0;
  uint64_t offset = 0;  // The result: a multiple of kAlignment.
};

// Places blocks so that two that are needed at once never overlap: the largest first, each in the
// tightest gap. Returns the size of the whole.
uint64_t PlanArena(std::span<Block> blocks);

}  // namespace flatrun
