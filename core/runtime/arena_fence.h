#pragma once

#include "core/base/sanitizer.h"
#include "core/plan/plan.h"
#include "core/runtime/subgraph.h"

namespace flatrun {

// Under AddressSanitizer, keeps a step to its own tensors and scratch for as long as this lives.
class ArenaFence {
 public:
  ArenaFence(const Buffer& arena, const Step& step) : arena_(arena) {
    if (!kHasAddressSanitizer) return;
    Forbid(arena.data(), arena.size());
    Allow(arena.data() + step.scratch_offset, step.scratch_bytes + kSpareBytes);
    for (const std::vector<int>* ends : {&step.subset.inputs, &step.subset.outputs}) {
      for (const int index : *ends) {
        const Tensor& tensor = step.subset.subgraph->tensor(index);
        if (tensor.bytes() < arena.data() || tensor.bytes() >= arena.data() + arena.size())
          continue;
        Allow(tensor.bytes(), tensor.byte_size() + kSpareBytes);
      }
    }
  }
  ArenaFence(const ArenaFence&) = delete;
  ~ArenaFence() { Allow(arena_.data(), arena_.size()); }

 private:
  const Buffer& arena_;
};

}  // namespace flatrun
