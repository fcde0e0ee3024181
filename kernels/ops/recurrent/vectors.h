#pragma once

// The recurrent operators compute on real numbers in float, whatever their tensors' types. These
// move between the two, without a copy where a tensor is float32.

#include <span>

#include "core/runtime/op_context.h"

namespace flatrun {

constexpr TypeSet kSignalTypes = {Type::kFloat32, Type::kInt8, Type::kInt16};
constexpr TypeSet kMatrixTypes = {Type::kFloat32, kEightBitTypes};
constexpr TypeSet kParameterTypes = {kSignalTypes, Type::kUInt8, Type::kInt32, Type::kInt64};

// In Prepare. Input `index` must be there, with this shape, and be float32 or have a scale.
Status ExpectParameter(const OpContext& op, int index, const char* role, const Shape& shape);
// The same, for a bias: a value for each of `units`, or one for them all.
Status ExpectBias(const OpContext& op, int index, const char* role, int units);
// The same, for what AddProduct can take.
Status ExpectMatrix(const OpContext& op, int index, const char* role, int rows, int columns);
// The same, for a variable of `batch` rows, in any shape.
Status ExpectState(const OpContext& op, int index, const char* role, int batch, int width);
Status ExpectScale(const Tensor& tensor);

// Row `row` of a tensor whose rows are as long as `room`: in place, or else in `room`. A single
// value fills the row.
const float* ReadRow(const OpContext& op, const Tensor& tensor, int row, std::span<float> room);
// Fills `values` from a tensor of as many or of one, or with zeros if there is none.
void CopyOrZero(const OpContext& op, const Tensor* tensor, std::span<float> values);

// One row of a variable, as real numbers.
class StateRow {
 public:
  StateRow(const OpContext& op, int index, int row, std::span<float> room);
  // Keeps `values` for the next step, and rounds them as the variable does.
  void Store();

  std::span<float> values;

 private:
  Tensor& tensor_;
  int first_;
};

}  // namespace flatrun
