#pragma once

#include <cstdint>
#include <vector>

#include "core/runtime/delegate.h"
#include "kernels/simd/plan/chain.h"

namespace flatrun::simd {

// A program with its chains and its memory plan: what runs in place of a subset.
class Schedule final : public DelegateKernel {
 public:
  Schedule(Subgraph& subgraph, Program program, std::vector<Chain> chains);

  uint64_t scratch_bytes() const override { return scratch_bytes_; }
  Status Run(std::byte* scratch, Profiler* profiler) override;

 private:
  void PlanMemory();
  Status RunChain(const Chain& chain, std::byte* scratch, Profiler* profiler);

  Subgraph& subgraph_;
  Program program_;
  std::vector<Chain> chains_;
  // By value: its offset in the scratch memory, and its address in the current run.
  std::vector<uint64_t> offsets_;
  std::vector<uintptr_t> addresses_;
  // Each thread's own memory comes first. It is the same for all chains, and so stays in its cache.
  uint64_t thread_bytes_ = 0;
  uint64_t scratch_bytes_ = 0;
};

}  // namespace flatrun::simd
