// The three LSTM operators: their options, and where each keeps its cells' operands.

#include "core/graph/options.h"
#include "kernels/ops/op.h"
#include "kernels/ops/recurrent/basic_lstm.h"
#include "kernels/ops/recurrent/lstm_cell.h"
#include "kernels/ops/recurrent/vectors.h"

namespace flatrun {
namespace {

constexpr LstmCell::Slots kOneWay = {.weights = 1, .states = 18, .layer_norm = 20};
constexpr LstmCell::Slots kForward = {.weights = 1, .states = 35, .aux_weights = 40};
constexpr LstmCell::Slots kBackward = {.weights = 18, .states = 37, .aux_weights = 44};
constexpr int kAuxInput = 39, kAuxForgetWeights = kForward.aux_weights + 1;

constexpr Signature SignatureFor(TypeSet input) {
  return {
      {{{"input", input}, {"weights, biases and states", kParameterTypes, kOptional | kRepeated}}},
      Signature::kAnyCount};
}

template <typename Table>
Result<LstmCell::Options> ReadOptions(const Table& table) {
  if (table.cell_clip() < 0 || table.proj_clip() < 0) return Invalid("a clip is negative");
  FLATRUN_TRY_ASSIGN(const auto activation, Activation::Of(table.fused_activation_function()));
  return LstmCell::Options{activation, table.cell_clip(), table.proj_clip()};
}

struct Lstm {
  static constexpr Signature kSignature = SignatureFor({kSignalTypes, Type::kUInt8});
  bool is_basic;
  Recurrence recurrence;
  LstmCell cell{kOneWay};

  Status Prepare(OpContext& op) {
    const auto& options = op.options<schema::LSTMOptions>();
    is_basic = options.kernel_type() == schema::LSTMKernelType_BASIC;
    if (is_basic) return PrepareBasicLstm(op);
    if (options.kernel_type() != schema::LSTMKernelType_FULL) {
      return Invalid("kernel type {} is unknown", options.kernel_type());
    }
    if (op.input(0).type() == Type::kUInt8) return Unsupported("only the basic kernel takes uint8");
    FLATRUN_TRY_ASSIGN(cell.options, ReadOptions(options));
    return recurrence.Prepare(op, {&cell});
  }

  Status Run(OpContext& op) { return is_basic ? RunBasicLstm(op) : recurrence.Run(op, {&cell}); }
};

struct SequenceLstm {
  static constexpr Signature kSignature = SignatureFor(kSignalTypes);
  Recurrence recurrence;
  LstmCell cell{kOneWay};

  Status Prepare(OpContext& op) {
    const auto& options = op.options<schema::UnidirectionalSequenceLSTMOptions>();
    FLATRUN_TRY_ASSIGN(cell.options, ReadOptions(options));
    cell.options.is_diagonal = options.diagonal_recurrent_tensors();
    recurrence.is_sequence = true;
    recurrence.time_major = options.time_major();
    return recurrence.Prepare(op, {&cell});
  }

  Status Run(OpContext& op) { return recurrence.Run(op, {&cell}); }
};

struct BidirectionalLstm {
  static constexpr Signature kSignature = SignatureFor(Type::kFloat32);
  Recurrence recurrence;
  LstmCell forward{kForward}, backward{kBackward};

  Status Prepare(OpContext& op) {
    using Table = schema::BidirectionalSequenceLSTMOptions;
    const auto& options = op.options<Table>();
    FLATRUN_TRY_ASSIGN(forward.options = backward.options, ReadOptions(options));
    recurrence.is_sequence = true;
    // A missing table means zeros, though this field's default is true.
    recurrence.time_major = op.has_options<Table>() && options.time_major();
    recurrence.merges_outputs = options.merge_outputs();
    recurrence.aux_input = op.optional_input(kAuxInput);
    recurrence.has_aux_weights = op.optional_input(kAuxForgetWeights) != nullptr;
    return recurrence.Prepare(op, {&forward, &backward});
  }

  Status Run(OpContext& op) { return recurrence.Run(op, {&forward, &backward}); }
};

}  // namespace

FLATRUN_OP(LSTM, Lstm{});
FLATRUN_OP(UNIDIRECTIONAL_SEQUENCE_LSTM, SequenceLstm{});
FLATRUN_OP(BIDIRECTIONAL_SEQUENCE_LSTM, BidirectionalLstm{});

}  // namespace flatrun
