#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/graph/graph.h"

namespace flatrun::simd {

constexpr int kMaxLayerInputs = 16;

struct Range {
  bool empty() const { return begin >= end; }
  int size() const { return end - begin; }

  int begin = 0, end = 0;
};

// Some rows of a layer's output to compute. An operand may be in memory only as far as those rows
// need it, so addresses come from byte offsets into the whole operand.
struct Job {
  template <typename T = std::byte>
  const T* input(int i, size_t offset = 0) const {
    return reinterpret_cast<const T*>(input_origins[i] + offset);
  }
  template <typename T = std::byte>
  T* output(size_t offset = 0) const {
    return reinterpret_cast<T*>(output_origin + offset);
  }

  Range rows;
  // With `parts` above 1, only this share of each row's columns.
  int part = 0, parts = 1;
  std::byte* scratch = nullptr;
  uintptr_t output_origin = 0;
  std::array<uintptr_t, kMaxLayerInputs> input_origins;
};

// One step of the tuned path. It writes one dense value, any rows of it at a time, and the bits of
// a row do not depend on which others are in the job. That is all the scheduler needs to spread it
// over threads, and to carry bands of rows through several layers while they are in cache.
class Layer {
 public:
  struct Input {
    int value = 0;
    // Output row r reads the r-th run of this many bytes. 0: any row may read all of it.
    size_t row_bytes = 0;
  };

  virtual ~Layer() = default;

  // May read kSpareBytes past what InputRows names, but not use them.
  virtual void Run(const Job& job) const = 0;
  // The runs of an input's `row_bytes` that some output rows read. Both ends only ever move
  // forward.
  virtual Range InputRows(int /*input*/, Range output_rows) const { return output_rows; }

  int rows = 1;
  size_t row_bytes = 0;
  uint64_t output_bytes = 0;  // Needed only if the last row is cut short.
  std::vector<Input> inputs;
  // About how many vector instructions the whole takes.
  double cost = 0;

  // If not, a job may write anywhere in the output, which therefore has to exist whole.
  bool writes_in_order = true;
  // Jobs do best with a multiple of this many rows.
  int grain = 1;
  // The most parts into which its columns can be cut.
  int max_parts = 1;
  uint64_t weight_bytes = 0;
  uint64_t scratch_bytes = 0;

  // Set by Lowering::Add.
  int output = 0;
  NodeId node;
};

}  // namespace flatrun::simd
