#include "kernels/ops/recurrent/lstm_cell.h"

#include <algorithm>
#include <cmath>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/recurrent/gate_math.h"
#include "kernels/ops/recurrent/vectors.h"

namespace flatrun {
namespace {

// From Slots::weights. The update gate has no peephole.
constexpr int kRecurrent = 4, kPeepholes = 8, kBiases = 11, kProjection = 15, kProjectionBias = 16;

// A limit of 0 is none.
void Clip(std::span<float> values, float limit) {
  if (limit > 0) Clamp(values.data(), values.size(), -limit, limit);
}

void Normalize(std::span<float> values) {
  constexpr float kEpsilon = 1e-8F;
  const auto count = static_cast<double>(values.size());
  double sum = 0, squares = 0;
  for (const float value : values) sum += value;
  const auto mean = static_cast<float>(sum / count);
  for (float& value : values) {
    value -= mean;
    squares += value * value;
  }
  const float factor = 1 / std::sqrt(static_cast<float>(squares / count) + kEpsilon);
  for (float& value : values) value *= factor;
}

}  // namespace

Status LstmCell::Prepare(const OpContext& op, const Sizes& sizes) {
  const Tensor* weights = op.optional_input(slots_.weights + kOutput);
  if (weights == nullptr || weights->rank() == 0 || weights->dim(0) == 0) {
    return Invalid("its output gate has no weights");
  }
  outputs = cells_ = weights->dim(0);
  projection_ = op.optional_input(slots_.weights + kProjection);
  projection_bias_ = op.optional_input(slots_.weights + kProjectionBias);
  if (projection_ != nullptr) {
    FLATRUN_TRY(ExpectRank(*projection_, 2));
    outputs = projection_->dim(0);
  }
  if (projection_ != nullptr || projection_bias_ != nullptr) {
    FLATRUN_TRY(ExpectMatrix(op, slots_.weights + kProjection, "projection", outputs, cells_));
  }
  if (projection_bias_ != nullptr) {
    FLATRUN_TRY(ExpectBias(op, slots_.weights + kProjectionBias, "projection bias", outputs));
  }
  for (int name = 0; name < kGates; ++name) FLATRUN_TRY(PrepareGate(op, sizes, name));
  FLATRUN_TRY(ExpectState(op, slots_.states, "output state", sizes.batch, outputs));
  FLATRUN_TRY(ExpectState(op, slots_.states + 1, "cell state", sizes.batch, cells_));
  scratch_count = int64_t{kGates + 2} * cells_ + outputs;
  return op.input(0).is_quantized() ? PrepareIntegerForm(op) : Ok();
}

Status LstmCell::PrepareGate(const OpContext& op, const Sizes& sizes, int name) {
  const int weights = slots_.weights + name, recurrent = weights + kRecurrent;
  const int aux = slots_.aux_weights + name, layer_norm = slots_.layer_norm + name;
  const int peephole = name == kUpdate ? kNowhere : slots_.weights + kPeepholes + std::min(name, 2);
  const auto at = [&](int index) { return op.optional_input(index); };
  Gate& gate = gates_[name] = {at(weights),           at(aux),       at(recurrent), at(peephole),
                               at(weights + kBiases), at(layer_norm)};
  if (name == kInput && gate.weights == nullptr && gate.recurrent == nullptr) return Ok();
  FLATRUN_TRY(ExpectMatrix(op, weights, "input weights", cells_, sizes.inputs));
  FLATRUN_TRY(ExpectBias(op, weights + kBiases, "gate bias", cells_));
  FLATRUN_TRY(options.is_diagonal && outputs == cells_
                  ? ExpectParameter(op, recurrent, "recurrent diagonal", {cells_})
                  : ExpectMatrix(op, recurrent, "recurrent weights", cells_, outputs));
  if (sizes.aux_inputs > 0 || gate.aux_weights != nullptr) {
    FLATRUN_TRY(ExpectMatrix(op, aux, "auxiliary weights", cells_, sizes.aux_inputs));
  }
  if (gate.peephole != nullptr) FLATRUN_TRY(ExpectParameter(op, peephole, "peephole", {cells_}));
  return gate.layer_norm == nullptr ? Ok()
                                    : ExpectParameter(op, layer_norm, "layer norm", {cells_});
}

// Integer models were calibrated with these saturations and roundings, so their results need them.
Status LstmCell::PrepareIntegerForm(const OpContext& op) {
  // The 8x8_16 form has a scale for each gate and one for the hidden state.
  constexpr size_t kWideGates = kGates + 1, kNarrowGates = 12;
  constexpr float kPlainGateScale = 0x1p-12F;
  const std::vector<int>& scales = op.node().intermediates;
  options.activation = {.kind = Activation::kTanh};
  if (scales.size() == kNarrowGates) return Ok();
  if (scales.size() != kWideGates) {
    return Invalid("an integer LSTM has 5 or 12 intermediates, not {}", scales.size());
  }
  for (int name = 0; name < kGates; ++name) {
    const float scale = op.tensor(scales[name]).quantization().scale();
    gates_[name].limit = INT16_MAX * (gates_[name].layer_norm != nullptr ? scale : kPlainGateScale);
  }
  hidden_rounding_ = &op.tensor(scales[kGates]).quantization();
  return projection_ == nullptr ? Ok() : ExpectScale(op.tensor(scales[kGates]));
}

void LstmCell::SumGate(const OpContext& op, const Gate& gate, const Signals& signals,
                       std::span<float> sums) const {
  const auto add_times = [&](const Tensor& factors, const float* x, float* out) {
    AddProducts(ReadRow(op, factors, 0, signals.room), x, cells_, out);
  };
  CopyOrZero(op, gate.layer_norm == nullptr ? gate.bias : nullptr, sums);
  AddProduct(*gate.weights, signals.input, sums.data());
  if (gate.aux_weights != nullptr) AddProduct(*gate.aux_weights, signals.aux_input, sums.data());
  Clip(sums, gate.limit);
  if (gate.recurrent->rank() == 1) {
    add_times(*gate.recurrent, signals.output, sums.data());
  } else {
    AddProduct(*gate.recurrent, signals.output, sums.data());
  }
  if (gate.peephole != nullptr) {
    Clip(sums, gate.limit);
    add_times(*gate.peephole, signals.cell, sums.data());
  }
  Clip(sums, gate.limit);
  if (gate.layer_norm == nullptr) return;
  Normalize(sums);
  MultiplyBy(ReadRow(op, *gate.layer_norm, 0, signals.room), sums);
  const float* bias = ReadRow(op, *gate.bias, 0, signals.room);
  for (int i = 0; i < cells_; ++i) sums[i] += bias[i];
}

void LstmCell::Project(const OpContext& op, std::span<float> hidden,
                       std::span<float> output) const {
  if (hidden_rounding_ != nullptr && hidden_rounding_->scale() > 0) {
    const float scale = hidden_rounding_->scale(), zero = hidden_rounding_->zero_point();
    for (float& value : hidden) {
      value = std::clamp(std::round(value / scale), INT8_MIN - zero, INT8_MAX - zero) * scale;
    }
  }
  CopyOrZero(op, projection_bias_, output);
  AddProduct(*projection_, hidden.data(), output.data());
  Clip(output, options.projection_clip);
}

const float* LstmCell::Step(const OpContext& op, int entry, const float* input,
                            const float* aux_input, float* scratch) const {
  const auto room = [&](int index) { return std::span(scratch + index * cells_, cells_); };
  StateRow cell(op, slots_.states + 1, entry, room(kGates));
  StateRow output(op, slots_.states, entry, std::span(room(kGates + 2).data(), outputs));
  const Signals signals = {input, aux_input, output.values.data(), cell.values.data(),
                           room(kGates + 1)};
  const auto open = [&](GateName name) {
    SumGate(op, gates_[name], signals, room(name));
    name == kUpdate ? Activate(options.activation, room(name)) : ApplyLogistic(room(name));
    return room(name).data();
  };

  const float *forget = open(kForget), *update = open(kUpdate);
  if (gates_[kInput].weights != nullptr) {
    open(kInput);
  } else {
    MapLanes(forget, room(kInput).data(), cells_, [](Lanes<float> x) { return 1 - x; });
  }
  MultiplyBy(forget, cell.values);
  AddProducts(room(kInput).data(), update, cells_, cell.values.data());
  Clip(cell.values, options.cell_clip);
  cell.Store();

  const float* shown = open(kOutput);
  const std::span<float> hidden = projection_ == nullptr ? output.values : room(kInput);
  std::copy_n(cell.values.data(), cells_, hidden.data());
  Activate(options.activation, hidden);
  MultiplyBy(shown, hidden);
  if (projection_ != nullptr) Project(op, hidden, output.values);
  output.Store();
  return output.values.data();
}

}  // namespace flatrun
