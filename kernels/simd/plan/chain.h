#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/runtime/profiler.h"
#include "kernels/simd/plan/program.h"

namespace flatrun {
class RunControl;
}

namespace flatrun::simd {

// Layers that run together, a band of the last one's rows at a time. What the others write never
// exists whole: each thread has a window on it that slides down with the bands and stays in cache.
// A thread that goes on to the next band keeps the rows that the two share.
class Chain {
 public:
  // `layers` are in an order in which they can run, and only the last one's output is read outside.
  Chain(std::vector<const Layer*> layers, int threads);

  const std::vector<const Layer*>& layers() const { return layers_; }
  int tasks() const { return bands_ * parts_; }
  int threads() const { return threads_; }
  uint64_t thread_bytes() const { return thread_bytes_; }

  // Before a thread's first task of a run. `memory` is its own thread_bytes().
  void Start(std::byte* memory) const;
  // `addresses` are those of the program's values.
  void RunTask(int task, std::span<const uintptr_t> addresses, std::byte* memory,
               Profiler* profiler) const;

 private:
  struct Link {
    std::vector<int> sources;  // For each input, the link that writes it, if one does.
    uint64_t window_offset = 0;
  };
  struct Window {
    Range held, needed, missing;
  };

  void ChooseBands();
  void PlaceWindows();
  Range Band(int band) const;
  // Works out, from the last layer back, which rows each has to compute for a band.
  void FindMissing(Range band, Window* windows) const;

  std::vector<const Layer*> layers_;
  std::vector<Link> links_;
  int threads_;
  int bands_ = 1, parts_ = 1;
  uint64_t scratch_offset_ = 0, thread_bytes_ = 0;
};

// Groups a program's layers into chains, in an order in which they can run.
Result<std::vector<Chain>> MakeChains(const Program& program, int threads, RunControl& control);

}  // namespace flatrun::simd
