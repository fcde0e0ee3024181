#include "kernels/ops/common/reals.h"

#include <algorithm>
#include <array>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lanes.h"

namespace flatrun {
namespace {

template <typename T>
void Dequantize(T* values, int count, T scale, T zero_point) {
  MapLanes(values, values, count, [=](auto q) { return (q - zero_point) * scale; });
}

template <typename T>
void Quantize(T* values, int count, T scale, T zero_point) {
  MapLanes(values, values, count, [=](auto real) {
    const Lanes<T> steps = real / scale;
    // Just under a half, so that the sum is never rounded up to a whole number wrongly.
    const Lanes<T> half = static_cast<T>(sizeof(T) == 4 ? 0.5 - 0x1p-25 : 0.5 - 0x1p-54);
    const Lanes<T> away = steps + __builtin_elementwise_copysign(half, steps);
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
    return __builtin_elementwise_trunc(steps == steps ? away : 0) + zero_point;
  });
}

// Applies `rescale` to each run of values that share a scale.
template <typename T>
void ForEachChannel(const Tensor& tensor, int first, T* values, int count,
                    void (*rescale)(T*, int, T, T)) {
  const Quantization& quantization = tensor.quantization();
  if (count == 0 || !tensor.is_quantized()) return;
  const int channels = quantization.scales.size();
  const int run = Count(tensor.dims().subspan(channels > 1 ? quantization.axis + 1 : 0));
  int channel = first / run % channels;
  for (int done = 0, left = run - first % run; done < count; done += left, left = run) {
    left = std::min(left, count - done);
    rescale(values + done, left, quantization.scale(channel), quantization.zero_point(channel));
    channel = channel + 1 == channels ? 0 : channel + 1;
  }
}

template <typename T>
void Write(Tensor& tensor, int first, std::span<const T> values) {
  if (!tensor.is_quantized()) return WriteElements(tensor, first, values);
  std::array<T, kBlockSize> block;
  for (size_t done = 0; done < values.size(); done += kBlockSize) {
    const size_t count = std::min(block.size(), values.size() - done);
    std::copy_n(&values[done], count, block.data());
    ForEachChannel(tensor, first + done, block.data(), count, Quantize<T>);
    WriteElements(tensor, first + done, std::span(block.data(), count));
  }
}

// How many neighbours along `axis` share a scale. Blocks run along the last axis.
int SharedAlong(const Tensor& tensor, int axis) {
  const Quantization& quantization = tensor.quantization();
  if (quantization.block_size > 0 && axis == tensor.rank() - 1) return quantization.block_size;
  const bool varies = quantization.axes.empty() ? quantization.block_size > 0
                                                : std::ranges::count(quantization.axes, axis) > 0;
  return varies ? 1 : std::max(tensor.dim(axis), 1);
}

float ScaleTensorAt(const OpContext& op, int tensor, int index) {
  float value = 0;
  if (tensor != kAbsent) ReadElements(op.tensor(tensor), index, std::span(&value, 1));
  return value;
}

}  // namespace

void ReadReals(const Tensor& tensor, int first, std::span<float> out) {
  ReadElements(tensor, first, out);
  ForEachChannel(tensor, first, out.data(), out.size(), Dequantize<float>);
}

void ReadReals(const Tensor& tensor, int first, std::span<double> out) {
  ReadElements(tensor, first, out);
  ForEachChannel(tensor, first, out.data(), out.size(), Dequantize<double>);
}

void WriteReals(Tensor& tensor, int first, std::span<const float> values) {
  Write(tensor, first, values);
}

void WriteReals(Tensor& tensor, int first, std::span<const double> values) {
  Write(tensor, first, values);
}

Status CheckScaleTensors(const OpContext& op, const Tensor& tensor) {
  const Quantization& quantization = tensor.quantization();
  if (!quantization.in_tensors()) return Ok();
  const auto is_axis = [&](int axis) { return InRange(axis, tensor.rank()); };
  if (tensor.rank() == 0 || quantization.block_size < 0 ||
      !std::ranges::all_of(quantization.axes, is_axis)) {
    return Invalid("blocks of {} along the axes {} do not fit {}", quantization.block_size,
                   quantization.axes, tensor);
  }
  int needed = 1;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    needed *= DivideUp(tensor.dim(axis), SharedAlong(tensor, axis));
  }
  for (const int index : {quantization.scales_tensor, quantization.zero_points_tensor}) {
    if (index == kAbsent) continue;
    const Tensor& given = op.tensor(index);
    if (given.count() != needed || !kNumberTypes.Has(given.type())) {
      return Invalid("{} needs {} scales or zero points, but has {}", tensor, needed, given);
    }
  }
  return Ok();
}

void ReadReals(const OpContext& op, const Tensor& tensor, int first, std::span<float> out) {
  const Quantization& quantization = tensor.quantization();
  ReadReals(tensor, first, out);
  if (!quantization.in_tensors()) return;
  const int last = tensor.rank() - 1, count = out.size();
  const int columns = tensor.dim(last), shared_columns = SharedAlong(tensor, last);
  for (int done = 0, run = 0; done < count; done += run) {
    int index = 0;
    for (int axis = last, rest = first + done, stride = 1; axis >= 0; rest /= tensor.dim(axis--)) {
      const int shared = SharedAlong(tensor, axis);
      index += rest % tensor.dim(axis) / shared * stride;
      stride *= DivideUp(tensor.dim(axis), shared);
    }
    const int column = (first + done) % columns;
    run = std::min({shared_columns - column % shared_columns, columns - column, count - done});
    Dequantize(&out[done], run, ScaleTensorAt(op, quantization.scales_tensor, index),
               ScaleTensorAt(op, quantization.zero_points_tensor, index));
  }
}

}  // namespace flatrun
