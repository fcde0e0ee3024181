#include "kernels/ops/recurrent/vectors.h"

#include <algorithm>
#include <cstring>

#include "kernels/ops/common/reals.h"
#include "kernels/ops/layers/parameters.h"

namespace flatrun {

Status ExpectScale(const Tensor& tensor) {
  if (tensor.type() == Type::kFloat32 || tensor.is_quantized()) return Ok();
  return Invalid("{} has no scale", tensor);
}

Status ExpectParameter(const OpContext& op, int index, const char* role, const Shape& shape) {
  const Tensor* tensor = op.optional_input(index);
  if (tensor == nullptr) return Invalid("input {} ({}) is missing", index, role);
  if (tensor->shape() != shape)
    return Invalid("{} {} must have the shape {}", role, *tensor, shape);
  return ExpectScale(*tensor);
}

Status ExpectBias(const OpContext& op, int index, const char* role, int units) {
  const Tensor* bias = op.optional_input(index);
  if (bias != nullptr && bias->count() == 1) return ExpectScale(*bias);
  return ExpectParameter(op, index, role, {units});
}

Status ExpectMatrix(const OpContext& op, int index, const char* role, int rows, int columns) {
  FLATRUN_TRY(ExpectParameter(op, index, role, {rows, columns}));
  const Tensor& matrix = op.input(index);
  const Quantization& scaling = matrix.quantization();
  if (kMatrixTypes.Has(matrix.type()) && (!scaling.per_channel() || scaling.axis == 0)) return Ok();
  return Unsupported("{} {} must be float32, or bytes with scales by row", role, matrix);
}

Status ExpectState(const OpContext& op, int index, const char* role, int batch, int width) {
  FLATRUN_TRY_ASSIGN(const Tensor* state, op.variable(index));
  if (state->count() != int64_t{batch} * width || !kSignalTypes.Has(state->type())) {
    return Invalid("{} {} must hold {} rows of {}, as one of {}", role, *state, batch, width,
                   kSignalTypes);
  }
  return ExpectScale(*state);
}

const float* ReadRow(const OpContext& op, const Tensor& tensor, int row, std::span<float> room) {
  if (tensor.count() == 1 && room.size() > 1) {
    ReadHybridWeights(op, tensor, 0, room.first(1));
    std::ranges::fill(room, float{room[0]});
    return room.data();
  }
  if (tensor.type() == Type::kFloat32) return tensor.data<float>() + row * room.size();
  ReadHybridWeights(op, tensor, row * room.size(), room);
  return room.data();
}

void CopyOrZero(const OpContext& op, const Tensor* tensor, std::span<float> values) {
  if (tensor == nullptr) {
    std::memset(values.data(), 0, values.size_bytes());
  } else {
    std::memmove(values.data(), ReadRow(op, *tensor, 0, values), values.size_bytes());
  }
}

StateRow::StateRow(const OpContext& op, int index, int row, std::span<float> room)
    : values(room), tensor_(*op.variable(index).value), first_(row * room.size()) {
  if (tensor_.type() == Type::kFloat32) {
    values = {tensor_.data<float>() + first_, room.size()};
  } else {
    ReadReals(tensor_, first_, values);
  }
}

void StateRow::Store() {
  if (tensor_.type() == Type::kFloat32) return;
  WriteReals(tensor_, first_, values);
  ReadReals(tensor_, first_, values);
}

}  // namespace flatrun
