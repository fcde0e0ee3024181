#pragma once

#include <array>

#include "core/runtime/op_context.h"

namespace flatrun {

// One step of a recurrent layer, for one entry of the batch. Its state is in variable tensors.
class Cell {
 public:
  struct Sizes {
    int batch, inputs, aux_inputs;
  };

  // Checks the weights and the state, and sets the two sizes below.
  virtual Status Prepare(const OpContext& op, const Sizes& sizes) = 0;
  // Returns the entry's output, which lasts until the next step.
  virtual const float* Step(const OpContext& op, int entry, const float* input,
                            const float* aux_input, float* scratch) const = 0;

  int outputs = 0;
  int64_t scratch_count = 0;

 protected:
  ~Cell() = default;
};

// Feeds input 0 to a cell, step by step; and to a second cell from the end backwards.
struct Recurrence {
  using Cells = std::array<Cell*, 2>;  // The second may be null.

  Status Prepare(OpContext& op, Cells cells);
  Status Run(OpContext& op, Cells cells) const;

  // The input is [batch, inputs], or with a time axis before or after the batch.
  bool is_sequence = false, time_major = false;
  // Both directions share one output, side by side.
  bool merges_outputs = false;
  // An optional second sequence. Both cells take it beside the first if they have weights for it,
  // and otherwise it is the backward cell's only input.
  const Tensor* aux_input = nullptr;
  bool has_aux_weights = false;

 private:
  Status RunCell(OpContext& op, const Cell& cell, bool backward) const;
  const Tensor& InputOf(const OpContext& op, bool backward) const;

  int steps_ = 0, batch_ = 0;
};

}  // namespace flatrun
