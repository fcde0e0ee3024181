#pragma once

#include <array>
#include <span>

#include "kernels/ops/common/activation.h"
#include "kernels/ops/recurrent/recurrence.h"

namespace flatrun {

// For each gate, with c the cell state and h the last output:
//   sum  = W x + A aux + R h + peephole * c
//   gate = bias + sum, or with layer norm bias + scale * norm(sum)
//   c    = clip(logistic(forget) * c + logistic(input) * activation(update))
//   h    = logistic(output) * activation(c), and then perhaps clip(projection_bias + projection h)
// The output gate sees the new c. With no input gate, 1 - logistic(forget) takes its place.
class LstmCell final : public Cell {
 public:
  // Where each group of the node's inputs starts. A group that the operator lacks is past the end.
  struct Slots {
    int weights, states, aux_weights = kNowhere, layer_norm = kNowhere;
  };
  struct Options {
    Activation activation;
    float cell_clip = 0, projection_clip = 0;
    // The recurrent weights are vectors: the diagonal of R.
    bool is_diagonal = false;
  };

  explicit LstmCell(Slots slots) : slots_(slots) {}

  Status Prepare(const OpContext& op, const Sizes& sizes) override;
  const float* Step(const OpContext& op, int entry, const float* input, const float* aux_input,
                    float* scratch) const override;

  Options options;

 private:
  static constexpr int kNowhere = 1 << 24;
  enum GateName : uint8_t { kInput, kForget, kUpdate, kOutput, kGates };

  struct Gate {
    const Tensor *weights, *aux_weights, *recurrent, *peephole, *bias, *layer_norm;
    float limit;  // Where the sums of an integer LSTM saturate, or 0.
  };
  struct Signals {
    const float *input, *aux_input, *output, *cell;
    std::span<float> room;
  };

  Status PrepareGate(const OpContext& op, const Sizes& sizes, int name);
  Status PrepareIntegerForm(const OpContext& op);
  void SumGate(const OpContext& op, const Gate& gate, const Signals& signals,
               std::span<float> sums) const;
  void Project(const OpContext& op, std::span<float> hidden, std::span<float> output) const;

  Slots slots_;
  int cells_ = 0;
  std::array<Gate, kGates> gates_{};
  const Tensor *projection_ = nullptr, *projection_bias_ = nullptr;
  const Quantization* hidden_rounding_ = nullptr;
};

}  // namespace flatrun
