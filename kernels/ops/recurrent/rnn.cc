// state = activation(bias + weights x + aux_weights aux + recurrent_weights state)

#include <algorithm>

#include "core/graph/options.h"
#include "kernels/ops/op.h"
#include "kernels/ops/recurrent/gate_math.h"
#include "kernels/ops/recurrent/recurrence.h"
#include "kernels/ops/recurrent/vectors.h"

namespace flatrun {
namespace {

// The inputs of a cell, from its first.
enum Slot : uint8_t { kWeights, kRecurrentWeights, kBias, kState, kSlots };
constexpr int kAuxInput = 1 + 2 * kSlots;

class RnnCell final : public Cell {
 public:
  RnnCell(int first, int aux_weights) : first_(first), aux_weights_(aux_weights) {}

  Status Prepare(const OpContext& op, const Sizes& sizes) override {
    const Tensor* weights = op.optional_input(first_ + kWeights);
    outputs = weights == nullptr || weights->rank() == 0 ? 0 : weights->dim(0);
    FLATRUN_TRY(ExpectBias(op, first_ + kBias, "bias", outputs));
    FLATRUN_TRY(ExpectMatrix(op, first_ + kWeights, "weights", outputs, sizes.inputs));
    FLATRUN_TRY(
        ExpectMatrix(op, first_ + kRecurrentWeights, "recurrent weights", outputs, outputs));
    if (op.optional_input(kAuxInput + 1) != nullptr) {
      FLATRUN_TRY(ExpectMatrix(op, aux_weights_, "auxiliary weights", outputs, sizes.aux_inputs));
    }
    scratch_count = int64_t{2} * outputs;
    return ExpectState(op, first_ + kState, "state", sizes.batch, outputs);
  }

  const float* Step(const OpContext& op, int entry, const float* input, const float* aux_input,
                    float* scratch) const override {
    const std::span sums(scratch, outputs);
    StateRow state(op, first_ + kState, entry, std::span(scratch + outputs, outputs));
    CopyOrZero(op, &op.input(first_ + kBias), sums);
    AddProduct(op.input(first_ + kWeights), input, scratch);
    if (aux_input != nullptr) AddProduct(op.input(aux_weights_), aux_input, scratch);
    AddProduct(op.input(first_ + kRecurrentWeights), state.values.data(), scratch);
    Activate(activation, sums);
    std::ranges::copy(sums, state.values.data());
    state.Store();
    return scratch;
  }

  Activation activation;

 private:
  int first_, aux_weights_;
};

struct Rnn {
  Op form;
  Recurrence recurrence;
  RnnCell forward{1, kAuxInput + 1}, backward{1 + kSlots, kAuxInput + 2};

  bool is_bidirectional() const {
    return form == schema::BuiltinOperator_BIDIRECTIONAL_SEQUENCE_RNN;
  }
  Recurrence::Cells cells() { return {&forward, is_bidirectional() ? &backward : nullptr}; }

  Signature signature() const {
    constexpr Operand kBackward = {"backward and auxiliary inputs", kMatrixTypes,
                                   kOptional | kRepeated};
    return {{{{"input", Type::kFloat32},
              {"weights", kMatrixTypes},
              {"recurrent_weights", kMatrixTypes},
              {"bias", Type::kFloat32},
              {"state", Type::kFloat32},
              is_bidirectional() ? kBackward : Operand{}}},
            Signature::kAnyCount};
  }

  Status Prepare(OpContext& op) {
    int activation = op.options<schema::RNNOptions>().fused_activation_function();
    recurrence.is_sequence = form != schema::BuiltinOperator_RNN;
    if (is_bidirectional()) {
      const auto& options = op.options<schema::BidirectionalSequenceRNNOptions>();
      activation = options.fused_activation_function();
      recurrence.time_major = options.time_major();
      recurrence.merges_outputs = options.merge_outputs();
      recurrence.aux_input = op.optional_input(kAuxInput);
      recurrence.has_aux_weights = op.optional_input(kAuxInput + 1) != nullptr;
    } else if (recurrence.is_sequence) {
      activation = op.options<schema::SequenceRNNOptions>().fused_activation_function();
      recurrence.time_major = op.options<schema::SequenceRNNOptions>().time_major();
    }
    FLATRUN_TRY_ASSIGN(forward.activation = backward.activation, Activation::Of(activation));
    return recurrence.Prepare(op, cells());
  }

  Status Run(OpContext& op) { return recurrence.Run(op, cells()); }
};

}  // namespace

FLATRUN_OP(RNN, Rnn{schema::BuiltinOperator_RNN});
FLATRUN_OP(UNIDIRECTIONAL_SEQUENCE_RNN, Rnn{schema::BuiltinOperator_UNIDIRECTIONAL_SEQUENCE_RNN});
FLATRUN_OP(BIDIRECTIONAL_SEQUENCE_RNN, Rnn{schema::BuiltinOperator_BIDIRECTIONAL_SEQUENCE_RNN});

}  // namespace flatrun
