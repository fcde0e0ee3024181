#include "kernels/simd/plan/schedule.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/plan/planner.h"
#include "core/runtime/interpreter.h"

namespace flatrun::simd {

Schedule::Schedule(Subgraph& subgraph, Program program, std::vector<Chain> chains)
    : subgraph_(subgraph),
      program_(std::move(program)),
      chains_(std::move(chains)),
      offsets_(program_.values.size()),
      addresses_(program_.values.size()) {
  PlanMemory();
}

void Schedule::PlanMemory() {
  std::vector<Block> blocks;
  std::vector<int> block_of(program_.values.size(), kAbsent);
  int threads = 1;
  for (int step = 0; step < std::ssize(chains_); ++step) {
    const Chain& chain = chains_[step];
    threads = std::max(threads, chain.threads());
    thread_bytes_ = std::max(thread_bytes_, chain.thread_bytes());
    for (const Layer* layer : chain.layers()) {
      for (const Layer::Input& input : layer->inputs) {
        if (block_of[input.value] != kAbsent) blocks[block_of[input.value]].last = step;
      }
    }
    const int output = chain.layers().back()->output;
    if (!program_.values[output].is_internal()) continue;
    block_of[output] = static_cast<int>(blocks.size());
    // With its own spare bytes, since another thread may be writing whatever follows it.
    blocks.push_back({program_.values[output].bytes + kSpareBytes, step, step});
  }
  const uint64_t values_offset = thread_bytes_ * threads;
  scratch_bytes_ = values_offset + PlanArena(blocks);
  for (size_t value = 0; value < block_of.size(); ++value) {
    if (block_of[value] != kAbsent)
      offsets_[value] = values_offset + blocks[block_of[value]].offset;
  }
}

Status Schedule::Run(std::byte* scratch, Profiler* profiler) {
  for (size_t i = 0; i < addresses_.size(); ++i) {
    const Value& value = program_.values[i];
    addresses_[i] = reinterpret_cast<uintptr_t>(
        value.is_internal() ? scratch + offsets_[i] : subgraph_.tensor(value.tensor).bytes());
  }
  for (const Chain& chain : chains_) FLATRUN_TRY(RunChain(chain, scratch, profiler));
  return Ok();
}

Status Schedule::RunChain(const Chain& chain, std::byte* scratch, Profiler* profiler) {
  Interpreter& interpreter = subgraph_.interpreter();
  for (int i = 0; i < chain.threads(); ++i) chain.Start(scratch + i * thread_bytes_);
  std::atomic<Status> status;
  // Only the caller polls and keeps time, and its share of each layer stands for the whole.
  const auto run_task = [&](int task, int thread) {
    if (!status.load(std::memory_order_relaxed).ok()) return;
    const bool is_caller = thread == 0;
    chain.RunTask(task, addresses_, scratch + thread * thread_bytes_,
                  is_caller ? profiler : nullptr);
    if (is_caller) status.store(interpreter.control().Poll(), std::memory_order_relaxed);
  };
  if (chain.threads() == 1) {
    for (int task = 0; task < chain.tasks(); ++task) run_task(task, 0);
  } else {
    interpreter.options().pool->Run(chain.tasks(), chain.threads(), run_task);
    if (profiler != nullptr) profiler->EndLap(chain.layers().back()->node);
  }
  return status;
}

}  // namespace flatrun::simd
