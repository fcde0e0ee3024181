#include "kernels/ops/common/scale_grid.h"

#include <algorithm>
#include <optional>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/elements.h"

namespace flatrun {
namespace {

// How many neighbours along each axis share a scale.
Shape BlockOf(const Tensor& tensor) {
  const Quantization& quantization = tensor.quantization();
  if (!quantization.block_shape.empty()) return quantization.block_shape;
  Shape block;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const bool has_blocks = quantization.block_size > 0;
    const bool varies =
        quantization.axes.empty() ? has_blocks : std::ranges::count(quantization.axes, axis) > 0;
    const int shared = varies ? 1 : std::max(tensor.dim(axis), 1);
    block.Append(has_blocks && axis == tensor.rank() - 1 ? quantization.block_size : shared);
  }
  return block;
}

// The last block along an axis may be cut short.
Shape GridOf(Dims dims, Dims block) {
  Shape grid;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    grid.Append(dims[axis] == 0 ? 0 : (dims[axis] - 1) / block[axis] + 1);
  }
  return grid;
}

// Along each axis, the grid's extent or 1. Nothing if the values do not fit the grid.
std::optional<Shape> ExtentsOf(const Tensor& values, Dims grid) {
  const auto fits = [](int given, int wanted) { return given == 1 || given == wanted; };
  if (std::ranges::equal(values.dims(), grid, fits)) return values.shape();
  if (values.count() == Count(grid)) return grid;
  if (values.count() != 1) return std::nullopt;
  Shape ones;
  for (size_t axis = 0; axis < grid.size(); ++axis) ones.Append(1);
  return ones;
}

}  // namespace

Status CheckScaleTensors(const OpContext& op, const Tensor& tensor) {
  const Quantization& quantization = tensor.quantization();
  if (!quantization.in_tensors()) return Ok();
  const auto is_axis = [&](int axis) { return InRange(axis, tensor.rank()); };
  if (tensor.rank() == 0 || quantization.block_size < 0 ||
      !std::ranges::all_of(quantization.axes, is_axis)) {
    return Invalid("blocks of {} along the axes {} do not fit {}", quantization.block_size,
                   quantization.axes, tensor);
  }
  const Shape block = BlockOf(tensor);
  if (block.rank() != tensor.rank() || std::ranges::min(block.dims()) < 1) {
    return Invalid("its block_shape {} does not fit {}", block, tensor);
  }
  const Shape grid = GridOf(tensor.dims(), block);
  for (const int index : {quantization.scales_tensor, quantization.zero_points_tensor}) {
    if (index == kAbsent) continue;
    const Tensor& given = op.tensor(index);
    if (!ExtentsOf(given, grid) || !kNumberTypes.Has(given.type())) {
      return Invalid("{} needs {} scales or zero points, but has {}", tensor, Count(grid), given);
    }
  }
  return Ok();
}

ScaleGrid::ScaleGrid(const OpContext& op, const Tensor& tensor)
    : dims_(tensor.dims()), block_(BlockOf(tensor)) {
  const Shape grid = GridOf(dims_, block_);
  const auto parameters_at = [&](int index) {
    if (index == kAbsent) return Parameters{};
    return Parameters{&op.tensor(index), ExtentsOf(op.tensor(index), grid).value_or(grid)};
  };
  scales_ = parameters_at(tensor.quantization().scales_tensor);
  zero_points_ = parameters_at(tensor.quantization().zero_points_tensor);
}

ScaleGrid::Run ScaleGrid::RunAt(int element) const {
  const int column = element % dims_.back(), width = block_.dims().back();
  return {.length = std::min(width - column % width, dims_.back() - column),
          .scale = ValueAt(scales_, element),
          .zero_point = ValueAt(zero_points_, element)};
}

double ScaleGrid::ValueAt(const Parameters& parameters, int element) const {
  if (parameters.values == nullptr) return 0;
  int index = 0;
  for (int axis = block_.rank() - 1, stride = 1; axis >= 0; element /= dims_[axis--]) {
    if (parameters.extents[axis] > 1) index += element % dims_[axis] / block_[axis] * stride;
    stride *= parameters.extents[axis];
  }
  double value = 0;
  ReadElements(*parameters.values, index, std::span(&value, 1));
  return value;
}

}  // namespace flatrun
