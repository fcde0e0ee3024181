// One matrix gives all four gates from [input, last output], in the order input, update, forget,
// output. The new state goes to outputs, and back to those inputs that are variables.

#include "kernels/ops/recurrent/basic_lstm.h"

#include <algorithm>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/reals.h"
#include "kernels/ops/layers/parameters.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/layers/workspace.h"
#include "kernels/ops/recurrent/gate_math.h"
#include "kernels/ops/recurrent/vectors.h"

namespace flatrun {
namespace {

enum Input : uint8_t { kInput, kLastOutput, kWeights, kBias, kLastCell };
enum Output : uint8_t { kOutput, kCell, kJoined, kGateSums, kOutputCount };
constexpr int kGates = 4;
// The quantised form keeps gates in int16, with 12 fractional bits.
constexpr float kGateLimit = 8;

void KeepIfVariable(const OpContext& op, int input, const Tensor& value) {
  if (!op.input(input).info().is_variable) return;
  std::copy_n(value.bytes(), value.byte_size(), op.variable(input).value->bytes());
}

}  // namespace

Status PrepareBasicLstm(OpContext& op) {
  const Tensor *input = &op.input(kInput), *last = op.optional_input(kLastOutput);
  if (last == nullptr || op.output_count() != kOutputCount) {
    return Invalid("the basic kernel has 5 inputs and 4 outputs");
  }
  FLATRUN_TRY(ExpectRank(*input, 2));
  FLATRUN_TRY(ExpectRank(*last, 2));
  FLATRUN_TRY(ExpectScale(*input));
  const int64_t batch = input->dim(0), cells = last->dim(1), joined = input->dim(1) + cells;
  FLATRUN_TRY(ExpectParameter(op, kLastOutput, "last output", {batch, cells}));
  FLATRUN_TRY(ExpectParameter(op, kWeights, "weights", {kGates * cells, joined}));
  FLATRUN_TRY(ExpectBias(op, kBias, "bias", op.input(kWeights).dim(0)));
  FLATRUN_TRY(ExpectParameter(op, kLastCell, "cell state", {batch, cells}));
  const Type cell_type = op.input(kLastCell).type();
  FLATRUN_TRY(op.SetOutput(kOutput, last->type(), {batch, cells}));
  FLATRUN_TRY(op.SetOutput(kCell, cell_type, {batch, cells}));
  FLATRUN_TRY(op.SetOutput(kJoined, input->type(), {batch, joined}));
  FLATRUN_TRY(op.SetOutput(kGateSums, cell_type, {batch, kGates * cells}));
  FLATRUN_TRY(ExpectScale(op.output(kOutput)));
  FLATRUN_TRY(ExpectScale(op.output(kCell)));
  RequestWorkspace(op, Type::kFloat32, {&op.input(kWeights)}, joined + (kGates + 1) * cells);
  return Ok();
}

Status RunBasicLstm(OpContext& op) {
  if (op.output(kJoined).count() == 0) return Ok();
  const int inputs = op.input(kInput).dim(1), cells = op.input(kLastOutput).dim(1);
  Workspace<float> workspace(op);
  const std::span weights = workspace.RoomFor(op.input(kWeights));
  if (op.input(kWeights).type() != Type::kFloat32) {
    op.input(kInput).is_quantized() ? ReadReals(op.input(kWeights), 0, weights)
                                    : ReadHybridWeights(op, op.input(kWeights), 0, weights);
  }
  const std::span joined = workspace.Take(inputs + cells), cell = workspace.Take(cells);
  const std::span sums = workspace.Take(kGates * cells);
  const auto gate = [&](int index) { return sums.subspan(index * cells, cells); };
  for (int entry = 0; entry < op.input(kInput).dim(0); ++entry) {
    FLATRUN_TRY(op.Poll());
    ReadReals(op.input(kInput), entry * inputs, joined.first(inputs));
    ReadReals(op.input(kLastOutput), entry * cells, joined.last(cells));
    ReadReals(op.input(kLastCell), entry * cells, cell);
    CopyOrZero(op, &op.input(kBias), sums);
    AddMatrixTimesVector(weights.data(), sums.size(), joined.size(), joined.data(), sums.data());
    if (op.input(kInput).is_quantized()) Clamp(sums.data(), sums.size(), -kGateLimit, kGateLimit);
    WriteReals(op.output(kJoined), entry * joined.size(), joined);
    WriteReals(op.output(kGateSums), entry * sums.size(), sums);

    ApplyLogistic(gate(0));
    ApplyTanh(gate(1));
    ApplyLogistic(sums.last(2 * cells));
    MultiplyBy(gate(2).data(), cell);
    AddProducts(gate(0).data(), gate(1).data(), cells, cell.data());
    WriteReals(op.output(kCell), entry * cells, cell);
    ApplyTanh(cell);
    MultiplyBy(gate(3).data(), cell);
    WriteReals(op.output(kOutput), entry * cells, cell);
  }
  KeepIfVariable(op, kLastOutput, op.output(kOutput));
  KeepIfVariable(op, kLastCell, op.output(kCell));
  return Ok();
}

}  // namespace flatrun
